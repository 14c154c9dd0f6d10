// What a kernel reads before it has set it must be the same in every run.
#ifndef SDCOPT_PASSES_SCHEMES_REHEARSAL_CLEARING_H
#define SDCOPT_PASSES_SCHEMES_REHEARSAL_CLEARING_H

#include "passes/analysis/Dataflow.h"
#include "ptx/Parser.h"

namespace sdc {

/// Zeroes at B the shared and local variables that the kernel names.
void clearMemory(llvm::IRBuilderBase &B, const Dataflow &Flow,
                 const ptx::Module &Source);

/// Makes each register start as 0.
void clearRegisters(llvm::Function &F);

} // namespace sdc

#endif
