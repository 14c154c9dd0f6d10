// What a dry run may read wrongly, and what that can lead to.
#ifndef SDCOPT_PASSES_SCHEMES_REHEARSAL_STEERING_H
#define SDCOPT_PASSES_SCHEMES_REHEARSAL_STEERING_H

#include "passes/schemes/rehearsal/Effects.h"

#include "llvm/Analysis/PostDominators.h"

namespace sdc {

/// For each node, whether it may see what its block has written at Writes.
std::vector<bool> afterWrites(const Dataflow &Flow,
                              llvm::function_ref<bool(unsigned)> Writes);

/// Whether what one of Reads gives may reach an address, a guard or a branch.
bool steers(const Dataflow &Flow, llvm::ArrayRef<Access> Touched,
            llvm::ArrayRef<unsigned> Reads);

/// For each access, whether it may run otherwise, or elsewhere, if Reads give
/// something else.
std::vector<bool> steeredBy(const Dataflow &Flow,
                            llvm::ArrayRef<Access> Touched,
                            const llvm::PostDominatorTree &Joins,
                            llvm::ArrayRef<unsigned> Reads);

/// Whether what an `mbarrier` answers, which follows timing, may be stored.
bool storesTiming(const Dataflow &Flow);

} // namespace sdc

#endif
