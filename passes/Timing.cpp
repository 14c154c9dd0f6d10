#include "passes/Timing.h"

#include <cmath>
#include <map>

using namespace llvm;

namespace sdc {

// Fitted to the benchmarks' times on an H200. The first three are in issue
// slots: for a word from or to device memory, and for an atomic.
static constexpr double LoadWait = 32, StoreWait = 39, AtomicWait = 56,
                        TwinShare = 0.9, Overlap = 1.6;

/// The words that a thread fetches from device memory rather than a cache.
/// Other blocks have fetched what does not depend on the block's number. So has
/// the thread itself, or a neighbour, what it reads of an array a second time.
static double wordsStreamed(const Dataflow &Flow, ArrayRef<Access> Accesses) {
  const auto IsGlobal = [&](unsigned Index) {
    return Accesses[Index].Space == ptx::Space::Global;
  };
  const auto ByBlock = Flow.dependents([&](unsigned Index) {
    const ptx::Operation *Op = Flow.Nodes[Index].Op;
    return Op && StringRef(Op->Symbol).starts_with("%ctaid");
  });
  const auto Gathered = Flow.dependents(IsGlobal);
  std::map<std::pair<const BasicBlock *, uint64_t>, double> InBlock;
  std::map<uint64_t, double> ByArray;
  for (const auto [Index, N, Touched] : enumerate(Flow.Nodes, Accesses)) {
    if (!IsGlobal(Index) || N.has(ptx::WritesMemory) || N.Inputs.empty() ||
        !ByBlock[N.Inputs.back().Node] || Gathered[N.Inputs.back().Node])
      continue;
    const double Words = N.resultBits() / 32.0 * N.Executions;
    // An unrolled loop reads new words with each of its loads.
    double &Here = InBlock[{N.I->getParent(), Touched.Bases}];
    Here = N.LoopDepth ? Here + Words : std::max(Here, Words);
    ByArray[Touched.Bases] = std::max(ByArray[Touched.Bases], Here);
  }
  double Total = 0;
  for (const double Words : make_second_range(ByArray))
    Total += Words;
  return Total;
}

TimeModel::TimeModel(const Dataflow &Flow, ArrayRef<Access> Accesses)
    : Waiting(LoadWait * wordsStreamed(Flow, Accesses)) {
  for (const auto [N, Touched] : zip(Flow.Nodes, Accesses)) {
    Slots += (N.Op ? N.Op->Cost : N.isBranch()) * N.Executions;
    if (N.is(ptx::OpClass::Atomic))
      Waiting += AtomicWait * N.Executions;
    if (Touched.Space == ptx::Space::Global && N.has(ptx::WritesMemory))
      Waiting += StoreWait * N.Executions * N.Op->Bits / 32 *
                 std::max<double>(1, count(N.Op->Roles, ptx::Role::Value));
  }
}

double TimeModel::ratio(double Added) const {
  const auto Raised = [&](double Issued) {
    return std::pow(Waiting, Overlap) + std::pow(Issued + 1, Overlap);
  };
  return std::pow(Raised(Slots + TwinShare * Added) / Raised(Slots),
                  1 / Overlap);
}

} // namespace sdc
