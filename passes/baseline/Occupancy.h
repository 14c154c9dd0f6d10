// Lowers register limits where more threads hide more latency than more
// registers would.
#ifndef SDCOPT_PASSES_BASELINE_OCCUPANCY_H
#define SDCOPT_PASSES_BASELINE_OCCUPANCY_H

#include "support/Error.h"

#include "llvm/IR/PassManager.h"

namespace sdc {

class Session;

/// Whether F has a loop without a barrier. ptxas uses spare registers to
/// overlap its rounds, and such kernels often have few threads.
bool loopsOnItsOwn(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

/// Gives each short kernel its plain build's occupancy, or nearly, if it then
/// spills no more.
llvm::Error raiseOccupancy(llvm::Module &M, Session &S);

} // namespace sdc

#endif
