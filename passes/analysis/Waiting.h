// Finds code that may wait for another block, as a barrier across the grid
// does. It hangs, or fails to launch, if fewer of its blocks fit on the GPU at
// once.
#ifndef SDCOPT_PASSES_ANALYSIS_WAITING_H
#define SDCOPT_PASSES_ANALYSIS_WAITING_H

#include "passes/analysis/Calls.h"
#include "passes/analysis/Memory.h"

namespace sdc {

/// Whether a kernel may, by what it reaches. Another module's code always may.
bool mayWaitForBlocks(const Reach &Whole, bool Relocatable,
                      llvm::FunctionAnalysisManager &Analyses);

struct Polling {
  /// It reads what another block may be writing.
  bool Reads = false;
  /// It branches on that within a loop.
  bool Waits = false;
  /// It calls within a loop, and so may wait if the callee reads.
  bool CallsInLoop = false;
};

struct PollingAnalysis : llvm::AnalysisInfoMixin<PollingAnalysis> {
  using Result = Polling;
  Result run(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);
  static llvm::AnalysisKey Key;
};

} // namespace sdc

#endif
