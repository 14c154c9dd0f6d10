// Protects a module again and again, each time a little less, until ptxas takes
// it within every limit that nvcc's build met.
#ifndef SDCOPT_PASSES_FITTING_H
#define SDCOPT_PASSES_FITTING_H

#include "support/Error.h"

#include "llvm/IR/Module.h"

namespace sdc {

class Session;

/// Protect runs on M as it is now, each time with more notes of misfits.
llvm::Error repeatUntilItFits(llvm::Module &M, Session &S,
                              llvm::function_ref<llvm::Error()> Protect);

} // namespace sdc

#endif
