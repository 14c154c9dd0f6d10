#include "passes/cost/Footprints.h"

#include <map>

using namespace llvm;
using sdc::ptx::OpClass;
using sdc::ptx::Space;

namespace sdc {

using Node = Dataflow::Node;

static ptx::Translation codeOf(const Node &N, const ptx::MachineCode &Plain) {
  return N.Op ? Plain.lookup(ptx::siteOf(*N.I)->Index) : ptx::Translation();
}

/// How many copies of each block ptxas made, as in unrolling a loop. It may
/// merge counters and addresses, but seldom accesses and floating-point steps.
static DenseMap<const BasicBlock *, unsigned>
copiesOf(const Dataflow &Flow, const ptx::MachineCode &Plain) {
  DenseMap<const BasicBlock *, std::pair<bool, unsigned>> Surest;
  for (const Node &N : Flow.Nodes) {
    const ptx::Translation Code = codeOf(N, Plain);
    if (!N.LoopDepth || !Code.size())
      continue;
    const bool Kept = Code.Adds || Code.Multiplies || Code.Fuses ||
                      (!ptx::isSelfContained(N.Op->Class) &&
                       N.Op->Memory != Space::Param && N.Op->Size == 1);
    const std::pair Own(!Kept, Code.size());
    auto &Best = Surest.try_emplace(N.I->getParent(), Own).first->second;
    Best = std::min(Best, Own);
  }
  DenseMap<const BasicBlock *, unsigned> Copies;
  for (const auto &[Block, Best] : Surest)
    Copies[Block] = Best.second;
  return Copies;
}

static Footprint measureOne(const Node &N, const ptx::Translation &Code,
                            double Copies) {
  if (!Code.size())
    return {};
  // The rest belongs to a slow path, or to a neighbour.
  const double Size = std::min(Code.size() / Copies, 2 + 1.5 * N.Op->Size),
               Each = Size / Code.size();
  return {Size, Each * (Code.PerLane + Code.PerWarp / 32.0),
          Each * Code.Fetches};
}

/// ptxas fetches a parameter where it is used, and on its user's line.
static void returnFetches(const Dataflow &Flow,
                          MutableArrayRef<Footprint> All) {
  for (const auto [N, Own] : zip(Flow.Nodes, All)) {
    if (!Own.Fetches || readsConstantBank(N))
      continue;
    for (const Dataflow::Edge &Input : N.Inputs) {
      unsigned From = Input.Node;
      if (Flow.Nodes[From].is(OpClass::Move) &&
          !Flow.Nodes[From].Inputs.empty())
        From = Flow.Nodes[From].Inputs.front().Node;
      if (!readsConstantBank(Flow.Nodes[From]))
        continue;
      const double Moved = std::min(Own.Fetches, 1.0),
                   There = Moved * N.Executions / Flow.Nodes[From].Executions;
      Own = {Own.Size - Moved, Own.Targets - Moved, Own.Fetches - Moved};
      All[From] = {All[From].Size + There, All[From].Targets + There,
                   All[From].Fetches + There};
    }
  }
}

/// Loads from neighbouring addresses become one, on the line of any of them.
static void shareMergedLoads(const Dataflow &Flow,
                             MutableArrayRef<Footprint> All) {
  std::map<std::pair<const BasicBlock *, unsigned>, SmallVector<unsigned>>
      Groups;
  for (const auto [Index, N] : enumerate(Flow.Nodes))
    if (const auto Base = N.addressInput(); Base && N.is(OpClass::Load))
      Groups[{N.I->getParent(), *Base}].push_back(Index);
  for (const auto &Group : make_second_range(Groups)) {
    Footprint Mean;
    for (const unsigned Index : Group) {
      Mean.Size += All[Index].Size / Group.size();
      Mean.Targets += All[Index].Targets / Group.size();
      Mean.Fetches += All[Index].Fetches / Group.size();
    }
    for (const unsigned Index : Group)
      All[Index] = Mean;
  }
}

std::vector<Footprint> footprintsOf(const Dataflow &Flow,
                                    const ptx::MachineCode &Plain) {
  const auto Copies = copiesOf(Flow, Plain);
  std::vector<Footprint> All(Flow.Nodes.size());
  for (const auto [N, Own] : zip(Flow.Nodes, All)) {
    const double Made = Copies.lookup_or(N.I->getParent(), 1U);
    if (!N.Op)
      Own.Size = N.isBranch() / Made;
    else if (Plain.empty())
      Own = {N.Op->Size, N.Op->Size};
    else
      Own = measureOne(N, codeOf(N, Plain), Made);
    // These never merge into a user, whatever line their code has.
    if (!Own.Size && (N.is(OpClass::Texture) || N.is(OpClass::Compare)))
      Own.Size = Own.Targets = N.is(OpClass::Texture) ? 1 : 1 / Made;
    // ptxas decides afresh which of these it reads once for the whole warp.
    if (N.is(OpClass::SpecialRegister))
      Own.Targets = std::max(Own.Targets, 0.6);
  }
  returnFetches(Flow, All);
  shareMergedLoads(Flow, All);
  return All;
}

} // namespace sdc
