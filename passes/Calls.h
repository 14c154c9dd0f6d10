// Which lifted functions call which.
#ifndef SDCOPT_PASSES_CALLS_H
#define SDCOPT_PASSES_CALLS_H

#include "ptx/Operation.h"

#include "llvm/ADT/SetVector.h"

namespace sdc {

/// A function attribute, set where the function or a callee stores to memory
/// that other threads can read.
inline constexpr llvm::StringLiteral StoresAttribute = "sdc-stores";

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

/// Also sets StoresAttribute.
llvm::DenseMap<const llvm::Function *, Reach> analyseCalls(llvm::Module &M);

/// Null for a call through a pointer, or into another module.
llvm::Function *calleeOf(const llvm::Module &M, const ptx::Operation &Call);

/// Whether Call may end the thread.
bool mayExit(const llvm::Module &M, const ptx::Operation &Call);

/// Whether Call may store to memory that other threads can read.
bool mayStore(const llvm::Module &M, const ptx::Operation &Call);

} // namespace sdc

#endif
