#include "passes/proneness/BranchArms.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/PostDominators.h"

using namespace llvm;

namespace sdc {
namespace {

/// Looking no further keeps the work linear.
constexpr unsigned MostBlocks = 48, MostEffects = 32;

struct BlockSummary {
  unsigned First = ~0U, Last = 0;
  SmallVector<unsigned> Stores, Phis;
  bool Accesses = false, Traps = false, EndsOnEquality = false;
};

class Surveyor {
public:
  Surveyor(const Dataflow &Flow, const PostDominatorTree &Joins)
      : Flow(Flow), Joins(Joins) {
    for (const auto [Index, N] : enumerate(Flow.Nodes)) {
      BlockSummary &Summary = Blocks[N.I->getParent()];
      Summary.First = std::min<unsigned>(Summary.First, Index);
      Summary.Last = Index;
      if (N.isPhi())
        Summary.Phis.push_back(Index);
      if (N.has(ptx::WritesMemory) || N.is(ptx::OpClass::Call) ||
          N.has(ptx::Collective))
        Summary.Stores.push_back(Index);
      Summary.Accesses |=
          N.addressInput() && N.Op->Memory != ptx::Space::Shared;
      Summary.Traps |= N.is(ptx::Opcode::Trap);
      if (N.EndsLoop && !N.Inputs.empty())
        Summary.EndsOnEquality =
            Flow.Nodes[N.Inputs.front().Node].testsEquality();
    }
  }

  BranchArm follow(const Dataflow::Node &Branch, unsigned Way) {
    const BasicBlock *From = Branch.I->getParent(),
                     *Start = Branch.I->getSuccessor(Way), *Join = nullptr;
    if (const auto *Own = Joins.getNode(From); Own && Own->getIDom())
      Join = Own->getIDom()->getBlock();
    SmallSetVector<const BasicBlock *, 8> Region;
    if (Start != Join)
      Region.insert(Start);
    for (size_t Next = 0; Next < std::min<size_t>(Region.size(), MostBlocks);
         ++Next)
      for (const BasicBlock *To : successors(Region[Next]))
        if (To != Join)
          Region.insert(To);

    BranchArm Result{.Loops = Region.contains(From)};
    const double Entries =
        std::max(Branch.Executions * Flow.chanceOfEdge(*From, *Start),
                 std::min(Flow.Runs.lookup(Start), Branch.Executions / 64));
    const auto Add = [&](ArrayRef<unsigned> Nodes, double Runs) {
      for (const unsigned N : Nodes.take_front(MostEffects))
        if (Result.Effects.size() < 2 * MostEffects)
          Result.Effects.push_back({N, std::min<float>(Runs / Entries, 1)});
    };
    if (Join && !Region.empty())
      Add(Blocks[Join].Phis, Entries);
    for (const BasicBlock *Block : Region) {
      const BlockSummary &Summary = Blocks[Block];
      const double Runs = Flow.Runs.lookup(Block);
      Add(Summary.Stores, Runs);
      // What a loop carries is left short of its last rounds.
      if (Result.Loops)
        Add(Summary.Phis, Runs);
      Result.First = std::min(Result.First, Summary.First);
      Result.Last = std::max(Result.Last, Summary.Last);
      Result.Accesses |= Summary.Accesses;
      Result.IsFatal |= Summary.EndsOnEquality && Joins.dominates(Block, Start);
    }
    Result.IsFatal |= Blocks[Start].Traps;
    return Result;
  }

private:
  const Dataflow &Flow;
  const PostDominatorTree &Joins;
  DenseMap<const BasicBlock *, BlockSummary> Blocks;
};

} // namespace

DenseMap<unsigned, std::array<BranchArm, 2>>
armsOf(const Dataflow &Flow, const PostDominatorTree &Joins) {
  DenseMap<unsigned, std::array<BranchArm, 2>> All;
  if (Flow.Nodes.empty())
    return All;
  Surveyor Ways(Flow, Joins);
  for (const auto [Index, N] : enumerate(Flow.Nodes))
    if (N.isBranch() && N.I->getNumSuccessors() == 2)
      All[Index] = {Ways.follow(N, 0), Ways.follow(N, 1)};
  return All;
}

} // namespace sdc
