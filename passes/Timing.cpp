#include "passes/Timing.h"

#include "passes/Knob.h"
#include <cmath>
#include <map>

using namespace llvm;

namespace sdc {

// Fitted to the benchmarks' times on an H100. The first four are in cycles: for
// a word from or to device memory, for an atomic, and for a thread's start.
static const double LoadWait = knob("LW",9), StoreWait = knob("SW",9), AtomicWait = knob("AW",14), StartWait = knob("TW",5),
                        Overlap = knob("OV",2);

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

TimeModel::TimeModel(const Dataflow &Flow, ArrayRef<Access> Accesses,
                     ArrayRef<Work> Works) {
  Parts[0] = wordsStreamed(Flow, Accesses);
  for (const auto [N, Touched, W] : zip(Flow.Nodes, Accesses, Works)) {
    for (const auto [Sum, Own] : zip(Plain, W.Own))
      Sum += Own;
    if (N.is(ptx::OpClass::Atomic))
      Parts[2] += N.Executions;
    if (Touched.Space == ptx::Space::Global && N.has(ptx::WritesMemory))
      Parts[1] += N.Executions * N.Op->Bits / 32 *
                 std::max<double>(1, count(N.Op->Roles, ptx::Role::Value));
  }
  Waiting = StartWait + LoadWait * Parts[0] + StoreWait * Parts[1] + AtomicWait * Parts[2];
}

double TimeModel::raised(const Cycles &Added) const {
  double Sum = std::pow(Waiting, Overlap);
  for (const auto [Own, More] : zip(Plain, Added))
    Sum += std::pow(Own + More, Overlap);
  return Sum;
}

double TimeModel::ratio(const Cycles &Added) const {
  return std::pow(raised(Added) / raised({}), 1 / Overlap);
}

Cycles TimeModel::slopes(const Cycles &Added) const {
  Cycles Slopes;
  for (const auto [Slope, Own, More] : zip(Slopes, Plain, Added))
    Slope = std::pow(Own + More + CyclesPerSlot, Overlap - 1) / raised(Added);
  return Slopes;
}

} // namespace sdc
