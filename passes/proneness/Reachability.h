// Linear-time questions about what a node of a directed graph can reach.
#ifndef SDCOPT_PASSES_PRONENESS_REACHABILITY_H
#define SDCOPT_PASSES_PRONENESS_REACHABILITY_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace sdc {

class Reachability {
public:
  using Predicate = llvm::function_ref<bool(unsigned)>;

  explicit Reachability(size_t Nodes) : Next(Nodes), Previous(Nodes) {}
  void addEdge(unsigned From, unsigned To);

  /// For each node, the least total Weight of the nodes after it on a path to
  /// a goal: 0 for a goal, infinite without a path. Weights are not negative.
  std::vector<float>
  distances(Predicate IsGoal, llvm::function_ref<float(unsigned)> Weight) const;

  /// For each node, how many Counted nodes it reaches, itself included. Exact
  /// below 32, and beyond that an estimate, typically within a fifth.
  std::vector<float> reachCounts(Predicate Counted) const;

private:
  std::vector<llvm::SmallVector<unsigned, 2>> Next, Previous;
};

} // namespace sdc

#endif
