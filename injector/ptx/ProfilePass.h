// Makes each instruction of a lifted module count its executions and sample its
// results, in the variable ProfileSymbol.
#ifndef SDCOPT_INJECTOR_PTX_PROFILEPASS_H
#define SDCOPT_INJECTOR_PTX_PROFILEPASS_H

#include "ptx/Parser.h"

#include "llvm/IR/Module.h"

namespace sdc {

/// The variable has a SiteCounts for each instruction of Source, in order.
void plantCounters(const ptx::Module &Source, llvm::Module &Lifted);
/// These read results, so they need the rounding to be pinned first.
void plantSamplers(const ptx::Module &Source, llvm::Module &Lifted);

} // namespace sdc

#endif
