#include "passes/cost/Timing.h"

#include <cmath>
#include <map>

using namespace llvm;

namespace sdc {

/// The words that a thread fetches from device memory rather than a cache.
/// Other blocks have fetched what does not depend on the block's number. So has
/// the thread itself, or a neighbour, what it reads of an array a second time.
static double wordsStreamed(const Dataflow &Flow, ArrayRef<Access> Accesses) {
  const auto IsGlobal = [&](unsigned Index) {
    return Accesses[Index].Space == ptx::Space::Global;
  };
  const auto ByBlock = Flow.dependentsOfBlockIndex();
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

/// How often a thread waits for device memory. Loads overlap, unless a loop
/// or a barrier parts them or one needs the other's result.
static double roundTrips(const Dataflow &Flow, ArrayRef<Access> Accesses) {
  std::vector<unsigned> Depth(Flow.Nodes.size());
  double Trips = 0;
  unsigned First = 0, Deepest = 0;
  for (const auto [Index, N, Touched] : enumerate(Flow.Nodes, Accesses)) {
    if (N.is(ptx::OpClass::Barrier) || N.EndsLoop ||
        N.LoopDepth > Flow.Nodes[First].LoopDepth) {
      First = Index;
      Deepest = 0;
    }
    for (const Dataflow::Edge &Input : N.Inputs)
      if (Input.Node > First)
        Depth[Index] = std::max(Depth[Index], Depth[Input.Node]);
    if (N.is(ptx::OpClass::Texture) ||
        (N.is(ptx::OpClass::Load) && Touched.Space == ptx::Space::Global))
      ++Depth[Index];
    if (Depth[Index] > Deepest) {
      Deepest = Depth[Index];
      Trips += N.Executions;
    }
  }
  return Trips;
}

TimeModel::TimeModel(const Dataflow &Flow, ArrayRef<Access> Accesses,
                     ArrayRef<Workload> Workloads, const ptx::Rates &Speed)
    : Speed(Speed),
      Waiting(Speed.StartWait + Speed.WordWait * wordsStreamed(Flow, Accesses) +
              Speed.TripWait * roundTrips(Flow, Accesses)) {
  // Wide accesses take up to this many lines without being scattered.
  constexpr double DenseLines = 6;
  for (const auto [N, Touched, W] : zip(Flow.Nodes, Accesses, Workloads)) {
    for (const auto [Sum, Own] : zip(Plain, W.Own))
      Sum += Own;
    MeanExecutions += N.Executions / Flow.Nodes.size();
    if (Touched.Space == ptx::Space::Global && !N.is(ptx::Opcode::Wmma) &&
        W.Own[DataCache] > DenseLines * N.Executions)
      Waiting += Speed.LineWait * W.Own[DataCache];
    if (N.is(ptx::OpClass::Atomic))
      Waiting += Speed.AtomicWait * N.Executions;
    if (N.is(ptx::OpClass::Barrier))
      Waiting += Speed.BarrierWait * N.Executions;
  }
}

double TimeModel::raised(const Cycles &Added) const {
  double Sum = std::pow(Waiting, Speed.Overlap);
  for (const auto [Own, More] : zip(Plain, Added))
    Sum += std::pow(Own + More, Speed.Overlap);
  return Sum;
}

double TimeModel::plainTime() const {
  return std::pow(raised({}), 1 / Speed.Overlap);
}

double TimeModel::ratio(const Cycles &Added) const {
  return std::pow(raised(Added) / raised({}), 1 / Speed.Overlap);
}

Cycles TimeModel::slopes(const Cycles &Added) const {
  Cycles Slopes;
  for (const auto [Slope, Own, More] : zip(Slopes, Plain, Added))
    Slope = std::pow(Own + More + Speed.IssueSlot, Speed.Overlap - 1) /
            raised(Added);
  return Slopes;
}

} // namespace sdc
