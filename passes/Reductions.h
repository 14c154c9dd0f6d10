// ptxas turns an atomic whose result is unused into a reduction, for which the
// thread does not wait; but not in a kernel that can reach a fence, and the
// error handler has some.
#ifndef SDCOPT_PASSES_REDUCTIONS_H
#define SDCOPT_PASSES_REDUCTIONS_H

#include "ptx/Translation.h"

#include "llvm/IR/Function.h"

namespace sdc {

/// Rewrites `atom` as `red` wherever the plain build's machine code has one.
void pinReductions(llvm::Function &F, const ptx::MachineCode &Plain);

} // namespace sdc

#endif
