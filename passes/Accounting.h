// The last pass: tells what became of each function.
#ifndef SDCOPT_PASSES_ACCOUNTING_H
#define SDCOPT_PASSES_ACCOUNTING_H

#include "support/Error.h"

#include "llvm/IR/Module.h"

namespace sdc {

class Session;

/// Completes the session's reports and warnings. Under `--sdc-strict`, fails if
/// a function got less than was asked for.
llvm::Error account(llvm::Module &M, Session &S);

} // namespace sdc

#endif
