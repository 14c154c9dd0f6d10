// The lanes of a warp may meet at a shuffle or vote from different functions.
// If one ran it twice and the other once, they would fall out of step.
#ifndef SDCOPT_PASSES_SCHEMES_TWIN_EXCHANGES_H
#define SDCOPT_PASSES_SCHEMES_TWIN_EXCHANGES_H

#include "support/Error.h"

#include "llvm/IR/Module.h"

namespace sdc {

class Session;

/// Forbids a twin for each exchange that may meet one in another function.
llvm::Error keepExchangesInStep(llvm::Module &M, Session &S);

} // namespace sdc

#endif
