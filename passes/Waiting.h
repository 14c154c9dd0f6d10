// Finds code that may wait for another block, as a barrier across the grid
// does. It hangs, or fails to launch, if fewer of its blocks fit on the GPU at
// once.
#ifndef SDCOPT_PASSES_WAITING_H
#define SDCOPT_PASSES_WAITING_H

#include "passes/Memory.h"

namespace sdc {

struct Polling {
  /// It reads what another block may be writing.
  bool Reads = false;
  /// It branches on that within a loop.
  bool Waits = false;
  /// It calls within a loop, and so may wait if the callee reads.
  bool CallsInLoop = false;
};

Polling pollingOf(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

} // namespace sdc

#endif
