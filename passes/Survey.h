// The first passes: which functions to protect, and what to know of them.
#ifndef SDCOPT_PASSES_SURVEY_H
#define SDCOPT_PASSES_SURVEY_H

#include "support/Error.h"

#include "llvm/IR/Module.h"

namespace sdc {

class Session;

/// Gives each function a scheme, or the reason why it is left out.
llvm::Error chooseFunctions(llvm::Module &M, Session &S);

/// Notes what later passes must know of the code as it came.
llvm::Error noteBehaviour(llvm::Module &M, Session &S);

} // namespace sdc

#endif
