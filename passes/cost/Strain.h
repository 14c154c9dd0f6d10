// What twins cost through their registers: spills, and fewer resident warps.
// Only ptxas's run on the hardened module shows those.
#ifndef SDCOPT_PASSES_COST_STRAIN_H
#define SDCOPT_PASSES_COST_STRAIN_H

#include "support/Error.h"

#include "llvm/IR/Module.h"

namespace sdc {

class Session;

/// Adds that cost to each kernel's predicted time.
llvm::Error weighStrain(llvm::Module &M, Session &S);

/// Notes in Unprotected a smaller allowance, once, for each kernel that the
/// strain takes past `--sdc-budget`. False if there is none.
bool tightenBudgets(const Session &S, llvm::Module &Unprotected);

/// Warns of each function that may well exceed `--sdc-budget` all the same.
llvm::Error warnOfOverruns(llvm::Module &M, Session &S);

} // namespace sdc

#endif
