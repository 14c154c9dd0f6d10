// ptxas turns an atomic whose result is unused into a reduction, for which the
// thread does not wait; but not in a kernel that can reach a fence, and the
// error handler has some.
#ifndef SDCOPT_PASSES_BASELINE_REDUCTIONS_H
#define SDCOPT_PASSES_BASELINE_REDUCTIONS_H

#include "support/Error.h"

#include "llvm/IR/Module.h"

namespace sdc {

class Session;

/// Rewrites `atom` as `red` wherever the plain build's machine code has one.
llvm::Error pinReductions(llvm::Module &M, Session &S);

} // namespace sdc

#endif
