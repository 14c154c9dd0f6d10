// What each access may touch, and which loads may race with the kernel itself.
#ifndef SDCOPT_PASSES_ANALYSIS_MEMORY_H
#define SDCOPT_PASSES_ANALYSIS_MEMORY_H

#include "passes/analysis/Dataflow.h"

namespace sdc {

struct Access {
  /// A generic access that provably lies in one space has that space.
  ptx::Space Space = ptx::Space::Generic;
  /// One bit for each parameter or variable that the address may come from.
  uint64_t Bases = 0;
  /// A load of writable memory that other threads can reach.
  bool IsShareable = false;
  /// Another thread of this launch may be storing there meanwhile.
  bool MayRace = false;

  /// Memory that is gone when the kernel ends.
  bool isScratch() const {
    return Space == ptx::Space::Shared || Space == ptx::Space::Local;
  }
};

/// Gives an Access for each node of the function's Dataflow.
struct MemoryAnalysis : llvm::AnalysisInfoMixin<MemoryAnalysis> {
  using Result = std::vector<Access>;
  Result run(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);
  static llvm::AnalysisKey Key;
};

/// Whether Op reads one of the kernel's own parameters.
bool readsKernelParameter(const llvm::Function &F, const ptx::Operation &Op);

} // namespace sdc

#endif
