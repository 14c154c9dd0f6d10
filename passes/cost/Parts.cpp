#include "passes/cost/Parts.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace sdc {

std::vector<Part> partsOf(const Dataflow &Flow, ArrayRef<Workload> Workloads) {
  constexpr size_t MostParts = 8;
  struct Stretch {
    std::vector<unsigned> Nodes;
    double Work = 0;
  };
  MapVector<const BasicBlock *, Stretch> ByLoop;
  double Total = 1e-9;
  for (const auto [Index, N, Load] : enumerate(Flow.Nodes, Workloads)) {
    Stretch &Own = ByLoop[Flow.Guessed.lookup(N.I->getParent())];
    Own.Nodes.push_back(Index);
    Own.Work += Load.Own[Issue];
    Total += Load.Own[Issue];
  }
  auto Sorted = ByLoop.takeVector();
  stable_sort(Sorted, [](const auto &A, const auto &B) {
    return A.second.Work > B.second.Work;
  });
  std::vector<Part> Parts;
  for (const Stretch &Own : make_second_range(Sorted)) {
    if (Parts.size() < MostParts)
      Parts.push_back({std::vector<bool>(Flow.Nodes.size())});
    for (const unsigned Index : Own.Nodes)
      Parts.back().Nodes[Index] = true;
    Parts.back().Share += Own.Work / Total;
  }
  return Parts;
}

} // namespace sdc
