// Twins inside a device function cannot see a fault in the moves that pass its
// arguments and results. A function that only computes is left as it is, and
// called twice instead.
#ifndef SDCOPT_PASSES_PURECALLS_H
#define SDCOPT_PASSES_PURECALLS_H

#include "passes/Calls.h"
#include "passes/Dataflow.h"
#include "ptx/Parser.h"

namespace sdc {

/// A function attribute: every call of it is to be repeated.
inline constexpr llvm::StringLiteral CalledTwiceAttribute = "sdc-called-twice";

/// Sets that attribute wherever it is safe. All callers must then be hardened.
void findPureFunctions(
    const ptx::Module &Source, llvm::Module &Lifted,
    const llvm::DenseMap<const llvm::Function *, Reach> &Reaches,
    llvm::FunctionAnalysisManager &Analyses, bool AnyLoadMayRace);

/// A call with the nodes that pass its arguments and fetch its results.
struct CallSequence {
  llvm::SmallVector<unsigned> Arguments, Results;
};

/// Empty unless the node is a call that is to be repeated.
std::optional<CallSequence> repeatedCallAt(const Dataflow &Flow,
                                           unsigned Index);

} // namespace sdc

#endif
