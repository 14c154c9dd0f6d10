// The lanes of a warp may meet at a shuffle or vote from different functions.
// If one ran it twice and the other once, they would fall out of step.
#ifndef SDCOPT_PASSES_EXCHANGES_H
#define SDCOPT_PASSES_EXCHANGES_H

#include "passes/Calls.h"

namespace sdc {

/// Forbids a twin for each exchange that may meet one in another function.
/// Relocatable code may be linked to any other.
void keepExchangesInStep(
    llvm::Module &M,
    const llvm::DenseMap<const llvm::Function *, Reach> &Reaches,
    bool Relocatable);

} // namespace sdc

#endif
