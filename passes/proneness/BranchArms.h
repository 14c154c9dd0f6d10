// What each way of a branch does before the two meet again: the work that a
// wrong turn leaves out, or adds.
#ifndef SDCOPT_PASSES_PRONENESS_BRANCHARMS_H
#define SDCOPT_PASSES_PRONENESS_BRANCHARMS_H

#include "passes/analysis/Dataflow.h"

#include <array>

#include "llvm/Analysis/PostDominators.h"

namespace sdc {

struct BranchArm {
  struct Effect {
    /// A store, or a phi that takes a value from this way.
    unsigned Node;
    /// That a thread which goes this way gets there.
    float Chance;
  };
  llvm::SmallVector<Effect, 4> Effects;
  /// Its first and last node. They cross if it has none.
  unsigned First = ~0U, Last = 0;
  /// It touches global memory, where a wrong turn may be out of bounds.
  bool Accesses = false;
  /// It leads straight into a trap, or into a loop that ends on equality and so
  /// never ends if entered wrongly.
  bool IsFatal = false;
  /// It leads back to the branch.
  bool Loops = false;
};

/// By the node of each two-way branch, in the order of its successors.
llvm::DenseMap<unsigned, std::array<BranchArm, 2>>
armsOf(const Dataflow &Flow, const llvm::PostDominatorTree &Joins);

} // namespace sdc

#endif
