#include "passes/Branches.h"

#include "passes/Knob.h"
#include "passes/Opaque.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace sdc {
namespace {

using TwinMap = DenseMap<Value *, Value *>;

/// A branch around a few instructions that only compute values. ptxas turns it
/// into predication, and would then run the checks of both edges. So the twins
/// get a fork of their own, and a wrong turn shows in the values.
class ShortFork {
public:
  ShortFork(const Dataflow &Flow, const TwinMap &Twins, BranchInst &Branch)
      : Flow(Flow), Twins(Twins), Branch(Branch) {}

  bool qualifies() {
    return findArms() && isShort() && twinsStandAlone();
  }

  void separate() {
    BasicBlock *Middle =
        SplitBlockPredecessors(Join, {endOf(0), endOf(1)}, ".first");
    BasicBlock *Rejoin = Middle->splitBasicBlock(Middle->getTerminator());
    for (PHINode &Phi : Join->phis())
      if (auto *Twin = cast_or_null<PHINode>(Twins.lookup(&Phi)))
        if (auto *Part =
                dyn_cast<PHINode>(Twin->getIncomingValueForBlock(Rejoin));
            Part && Part->getParent() == Middle)
          Part->moveBefore(*Rejoin, Rejoin->begin());
    std::array<BasicBlock *, 2> Ways{Rejoin, Rejoin};
    for (const auto [Side, Arm] : enumerate(Arms)) {
      if (Arm) {
        Ways[Side] = BasicBlock::Create(Join->getContext(), "twins",
                                        Join->getParent(), Rejoin);
        moveTwins(*Arm, *BranchInst::Create(Rejoin, Ways[Side]));
      }
      Rejoin->replacePhiUsesWith(endOf(Side), Arm ? Ways[Side] : Middle);
    }
    ReplaceInstWithInst(
        Middle->getTerminator(),
        BranchInst::Create(Ways[0], Ways[1],
                           Twins.lookup(Branch.getCondition())));
  }

private:
  BasicBlock *endOf(size_t Side) const {
    return Arms[Side] ? Arms[Side] : Branch.getParent();
  }

  bool findArms() {
    std::array<BasicBlock *, 2> Next{};
    for (const unsigned Side : {0, 1}) {
      BasicBlock *To = Next[Side] = Branch.getSuccessor(Side);
      if (To->getSinglePredecessor() && To->getSingleSuccessor() &&
          To->phis().empty()) {
        Arms[Side] = To;
        Next[Side] = To->getSingleSuccessor();
      }
    }
    Join = Next[0];
    return Next[0] == Next[1];
  }

  const Dataflow::Node *nodeOf(const Value *V) const {
    const auto Index = Flow.producerOf(V);
    return Index ? &Flow.Nodes[*Index] : nullptr;
  }

  bool isAdded(const Instruction &I) const {
    return !nodeOf(&I) && !I.isTerminator() && !ptx::isMarker(I);
  }

  bool isShort() const {
    const float Longest = knob("FORK", 8);
    float Size = 0;
    for (const BasicBlock *Arm : Arms)
      if (Arm)
        for (const Instruction &I : *Arm) {
          const Dataflow::Node *N = nodeOf(&I);
          if (!N || N->I != &I)
            continue;
          if (!N->Op || !N->Op->NotRepeatable.empty() ||
              N->has(ptx::Collective) || (Size += N->Op->Size) > Longest)
            return false;
        }
    return Longest > 0;
  }

  bool isInArm(const Value *V) const {
    const auto *I = dyn_cast<Instruction>(V);
    return I && is_contained(Arms, I->getParent());
  }

  /// Whether V is there for a twin, whichever way the first fork went.
  bool servesTwin(const Value *V) const {
    return !isInArm(V) || !nodeOf(V) || nodeOf(V)->IsConstant;
  }

  bool twinsStandAlone() const {
    for (PHINode &Phi : Join->phis()) {
      const auto *Twin = cast_or_null<PHINode>(Twins.lookup(&Phi));
      if (!Twin && !nodeOf(&Phi))
        continue;
      const Value *First = Phi.getIncomingValueForBlock(endOf(0)),
                  *Second = Phi.getIncomingValueForBlock(endOf(1));
      // A third read of a load that may race serves both twins.
      if ((!Twin && First != Second) || (isInArm(First) && !nodeOf(First)) ||
          (isInArm(Second) && !nodeOf(Second)))
        return false;
    }
    for (const BasicBlock *Arm : Arms)
      if (Arm)
        for (const Instruction &I : *Arm)
          if (isAdded(I) ? !all_of(I.operands(),
                                   [&](Value *V) { return servesTwin(V); }) ||
                               isa<LoadInst, StoreInst>(I)
                         : any_of(I.operands(), [&](Value *V) {
                             return isInArm(V) && !nodeOf(V);
                           }))
            return false;
    return true;
  }

  void moveTwins(BasicBlock &Arm, Instruction &Before) {
    for (Instruction &I : make_early_inc_range(Arm))
      if (isAdded(I))
        I.moveBefore(Before.getIterator());
      else if (nodeOf(&I) && nodeOf(&I)->IsConstant)
        I.moveBefore(Branch.getIterator());
  }

  const Dataflow &Flow;
  const TwinMap &Twins;
  BranchInst &Branch;
  /// Null for a way that goes straight to Join.
  std::array<BasicBlock *, 2> Arms{};
  BasicBlock *Join = nullptr;
};

} // namespace

/// A wrong turn into another round almost always shows at the loop's exit, so
/// the edge that is taken most goes unchecked.
static bool startsAnotherRound(const LoopInfo &Loops, const BranchInst &Branch,
                               unsigned Successor) {
  const Loop *L = Loops.getLoopFor(Branch.getParent());
  if (!L || L->contains(Branch.getSuccessor(1 - Successor)))
    return false;
  BasicBlock *To = Branch.getSuccessor(Successor);
  return To == L->getHeader() || (To->getSingleSuccessor() == L->getHeader() &&
                                  firstFreePoint(*To)->isTerminator());
}

void checkBranches(const Dataflow &Flow, const LoopInfo &Loops,
                   const TwinMap &Twins, bool EveryRound, Signature &Checks) {
  SmallVector<std::pair<BranchInst *, unsigned>> Edges;
  for (const Dataflow::Node &N : Flow.Nodes) {
    auto *Branch = dyn_cast<BranchInst>(N.I);
    if (!Branch || !Twins.contains(Branch->getCondition()) ||
        Branch->getSuccessor(0) == Branch->getSuccessor(1))
      continue;
    for (const unsigned Successor : {0, 1})
      if (EveryRound || !startsAnotherRound(Loops, *Branch, Successor))
        Edges.emplace_back(Branch, Successor);
  }
  SmallPtrSet<BranchInst *, 8> Separated;
  for (BranchInst *Branch : make_first_range(Edges))
    if (ShortFork Fork(Flow, Twins, *Branch);
        !Separated.contains(Branch) && Fork.qualifies()) {
      Fork.separate();
      Separated.insert(Branch);
    }
  for (const auto &[Branch, Successor] : Edges) {
    if (Separated.contains(Branch))
      continue;
    auto *Twin = cast<Instruction>(Twins.lookup(Branch->getCondition()));
    const bool OnlyHere = Twin->use_empty() && isa<CallInst>(Twin);
    Instruction *Check = Checks.compareOnEdge(*Branch, Successor, Twin);
    // The twin of a loop's test need only run once.
    if (knob("SINK", 1) && OnlyHere && !EveryRound &&
        Flow.Nodes[*Flow.producerOf(Branch->getCondition())].is(ptx::OpClass::Compare) &&
        count_if(Edges, [&](auto &E) { return E.first->getCondition() == Branch->getCondition(); }) == 1)
      Twin->moveBefore(Check->getIterator());
  }
}

} // namespace sdc
