// Divides a function into parts whose shares of its time rest on a guess: each
// loop of unknown length, and the rest.
#ifndef SDCOPT_PASSES_COST_PARTS_H
#define SDCOPT_PASSES_COST_PARTS_H

#include "passes/cost/Workload.h"

namespace sdc {

struct Part {
  /// For each node of the function, whether it lies here.
  std::vector<bool> Nodes;
  /// Of the function's issue slots, as guessed.
  double Share = 0;
};

/// At most 8, of which the last then holds all the lightest. A function with a
/// profile has one.
std::vector<Part> partsOf(const Dataflow &Flow,
                          llvm::ArrayRef<Workload> Workloads);

} // namespace sdc

#endif
