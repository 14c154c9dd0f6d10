// Holds a predicted time against what ptxas made of the hardened module.
#ifndef SDCOPT_PASSES_COST_OVERRUNS_H
#define SDCOPT_PASSES_COST_OVERRUNS_H

#include "support/Error.h"

#include "llvm/IR/Module.h"

namespace sdc {

class Session;

/// Warns of each function that may well exceed `--sdc-budget` for a cause that
/// the time model does not see: it spills, or fewer of its warps fit.
llvm::Error warnOfOverruns(llvm::Module &M, Session &S);

} // namespace sdc

#endif
