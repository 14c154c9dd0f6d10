// Lowers register limits where more threads hide more latency than more
// registers would.
#ifndef SDCOPT_PASSES_OCCUPANCY_H
#define SDCOPT_PASSES_OCCUPANCY_H

#include "passes/Trials.h"

#include "llvm/IR/PassManager.h"

namespace sdc {

/// Whether F has a loop without a barrier. ptxas uses spare registers to
/// overlap its rounds, and such kernels often have few threads.
bool loopsOnItsOwn(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

/// Gives each of Kernels its plain build's occupancy, or nearly, if it then
/// spills no more. Text gives the module under some limits.
llvm::Error
lowerLimits(llvm::ArrayRef<llvm::StringRef> Kernels, const PlainBuild &Plain,
            Trials &Ptxas,
            llvm::function_ref<std::string(const ptx::RegisterLimits &)> Text,
            ptx::RegisterLimits &Limits);

} // namespace sdc

#endif
