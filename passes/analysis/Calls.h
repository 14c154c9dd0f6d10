// Which lifted functions call which.
#ifndef SDCOPT_PASSES_ANALYSIS_CALLS_H
#define SDCOPT_PASSES_ANALYSIS_CALLS_H

#include "ptx/Operation.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/PassManager.h"

namespace sdc {

/// What a function does, together with all that it may call.
struct Reach {
  /// Itself first.
  llvm::SmallSetVector<llvm::Function *, 4> Functions;
  /// It calls code in another module.
  bool CallsOutside = false;
  bool Stores = false, Exits = false;
  /// It calls `grid.sync`.
  bool SynchronisesGrid = false;
  bool SetsRegisterCount = false, UsesWarpGroups = false;
  /// It may come to call itself.
  bool Recurses = false;
};

using CallGraph = llvm::DenseMap<const llvm::Function *, Reach>;

CallGraph analyseCalls(llvm::Module &M);

struct CallsAnalysis : llvm::AnalysisInfoMixin<CallsAnalysis> {
  using Result = CallGraph;
  Result run(llvm::Module &M, llvm::ModuleAnalysisManager &) {
    return analyseCalls(M);
  }
  static llvm::AnalysisKey Key;
};

/// Leaves on each function the notes that mayExit() and mayStore() read.
void noteEffects(llvm::Module &M, const CallGraph &Calls);

/// Null for a call through a pointer, or into another module.
llvm::Function *calleeOf(const llvm::Module &M, const ptx::Operation &Call);

/// Whether Call may end the thread.
bool mayExit(const llvm::Module &M, const ptx::Operation &Call);

/// Whether Call may store to memory that other threads can read.
bool mayStore(const llvm::Module &M, const ptx::Operation &Call);

} // namespace sdc

#endif
