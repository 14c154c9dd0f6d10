// Makes a wrong turn at a branch show, given the twin of its predicate.
#ifndef SDCOPT_PASSES_SCHEMES_TWIN_BRANCHES_H
#define SDCOPT_PASSES_SCHEMES_TWIN_BRANCHES_H

#include "passes/analysis/Dataflow.h"
#include "passes/checks/Signature.h"
#include "passes/schemes/twin/TwinMap.h"

namespace llvm {
class LoopInfo;
} // namespace llvm

namespace sdc {

/// Twins are all in place. With EveryRound, a
/// loop's test is also checked where it starts another round.
void checkBranches(const Dataflow &Flow, const llvm::LoopInfo &Loops,
                   const TwinMap &Twins, bool EveryRound, Signature &Checks);

} // namespace sdc

#endif
