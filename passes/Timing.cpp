#include "passes/Timing.h"

#include <cmath>

using namespace llvm;

namespace sdc {

TimeModel::TimeModel(const Dataflow &Flow, ArrayRef<Access> Accesses) {
  for (const auto [N, Touched] : zip(Flow.Nodes, Accesses)) {
    Slots += (N.Op ? N.Op->Cost : N.isBranch()) * N.Executions;
    if (Touched.Space == ptx::Space::Global)
      Waiting += 20 * N.Executions;
  }
}

double TimeModel::ratio(double Added) const {
  return std::hypot(Waiting, Slots + Added + 1) /
         std::hypot(Waiting, Slots + 1);
}

} // namespace sdc
