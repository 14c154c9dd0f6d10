#include "passes/schemes/twin/Branches.h"

#include "passes/checks/OpaqueValues.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace sdc {
namespace {

/// A branch around a few instructions that only compute values. ptxas turns it
/// into predication, and would then run the checks of both edges. So the twins
/// get a fork of their own, and a wrong turn shows in the values.
class ShortFork {
public:
  ShortFork(const Dataflow &Flow, const TwinMap &Twins, BranchInst &Branch)
      : Flow(Flow), Twins(Twins), Branch(Branch) {}

  bool qualifies() { return findArms() && isShort() && twinsStandAlone(); }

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
    constexpr float Longest = 8;
    float Size = 0;
    for (const BasicBlock *Arm : Arms)
      if (Arm)
        for (const Instruction &I : *Arm) {
          const Dataflow::Node *N = nodeOf(&I);
          if (!N || N->I != &I)
            continue;
          if (!N->Op || !N->Op->NotRepeatable.empty() ||
              N->has(ptx::Collective))
            return false;
          Size += N->Op->Size;
        }
    return Size <= Longest;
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

  void moveAhead(Value *V) {
    if (!isInArm(V))
      return;
    for (Value *Operand : cast<Instruction>(V)->operands())
      moveAhead(Operand);
    cast<Instruction>(V)->moveBefore(Branch.getIterator());
  }

  void moveTwins(BasicBlock &Arm, Instruction &Before) {
    // Ahead of the branch, a constant can be fetched once for the whole warp.
    SmallVector<Value *> Fetches;
    for (Instruction &I : Arm)
      if (const Dataflow::Node *N = nodeOf(&I);
          N && N->is(ptx::OpClass::Load) &&
          N->Op->Memory == ptx::Space::Constant && N->Op->Roles.empty() &&
          Twins.contains(&I) && N->I == &I)
        Fetches.push_back(Twins.lookup(&I));
    for (Value *Fetch : Fetches)
      moveAhead(Fetch);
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

namespace {

struct Edge {
  BranchInst *Branch;
  unsigned Successor;
  /// Must lead to Successor; or, if Earlier, away from it.
  Value *Witness;
  bool Earlier = false;
  /// The witness need only be computed on this edge.
  bool Sinks = false;
};

} // namespace

/// Compared before the branch, a predicate would be computed afresh by ptxas,
/// and the one that steers would go unchecked. So checks lie on the edges.
static Instruction *placeOnEdge(BranchInst &Branch, unsigned Successor) {
  BasicBlock *From = Branch.getParent(), *To = Branch.getSuccessor(Successor);
  if (To->getSinglePredecessor())
    return &*firstFreePoint(*To);
  Function &F = *From->getParent();
  BasicBlock *Between =
      BasicBlock::Create(F.getContext(), "edge", &F, From->getNextNode());
  // The path that fell through still does.
  if (Between->getNextNode() != To)
    Between->moveAfter(&F.back());
  To->replacePhiUsesWith(From, Between);
  Branch.setSuccessor(Successor, Between);
  return BranchInst::Create(To, Between);
}

/// Whether it reads a sum that changes in every round. A value that is shifted
/// or fetched may instead come to rest at its end, and pass however late.
static bool testsCounter(const Dataflow &Flow, const Dataflow::Node &Test) {
  const auto IsStep = [&](const Dataflow::Edge &Input) {
    const Dataflow::Node &N = Flow.Nodes[Input.Node];
    return N.is(ptx::OpClass::Add) && N.LoopDepth == Test.LoopDepth;
  };
  return any_of(Test.Inputs, [&](const Dataflow::Edge &Input) {
    const Dataflow::Node &N = Flow.Nodes[Input.Node];
    return IsStep(Input) ||
           ((N.isPhi() || N.is(ptx::OpClass::Move) ||
             N.is(ptx::OpClass::Convert)) &&
            N.LoopDepth == Test.LoopDepth && any_of(N.Inputs, IsStep));
  });
}

/// What Twin, the test at the end of Latch, said one round earlier.
static Value *previousRound(const Loop &L, BasicBlock &Latch, Value *Twin,
                            bool GoesOn) {
  IRBuilder<> B(L.getHeader(), L.getHeader()->begin());
  PHINode *Phi = B.CreatePHI(B.getInt1Ty(), 2, "before");
  for (BasicBlock *From : predecessors(L.getHeader()))
    Phi->addIncoming(From == &Latch || From->getSinglePredecessor() == &Latch
                         ? Twin
                         : B.getInt1(GoesOn),
                     From);
  return Phi;
}

void checkBranches(const Dataflow &Flow, const LoopInfo &Loops,
                   const TwinMap &Twins, bool EveryRound, Signature &Checks) {
  SmallVector<Edge> Edges;
  for (const Dataflow::Node &N : Flow.Nodes) {
    auto *Branch = dyn_cast<BranchInst>(N.I);
    Value *Twin = Branch ? Twins.lookup(Branch->getCondition()) : nullptr;
    if (!Twin || Branch->getSuccessor(0) == Branch->getSuccessor(1))
      continue;
    const unsigned Exit = startsAnotherRound(Loops, *Branch, 0);
    if (EveryRound || !startsAnotherRound(Loops, *Branch, !Exit)) {
      Edges.append({{Branch, 0, Twin}, {Branch, 1, Twin}});
      continue;
    }
    // A counter that has run past its end fails a test of equality at the
    // exit. Any other test must also have asked for the last round.
    const Dataflow::Node &Test = Flow.Nodes[N.Inputs.front().Node];
    const bool Exact = Test.testsEquality() && testsCounter(Flow, Test);
    Edges.push_back({Branch, Exit, Twin, false,
                     Exact && Test.Users.size() == 1 &&
                         Test.I == Branch->getCondition() &&
                         isa<CallInst>(Twin)});
    if (!Exact)
      Edges.push_back({Branch, Exit,
                       previousRound(*Loops.getLoopFor(Branch->getParent()),
                                     *Branch->getParent(), Twin, Exit),
                       true});
  }
  SmallPtrSet<BranchInst *, 8> Separated;
  for (const Edge &E : Edges)
    if (ShortFork Fork(Flow, Twins, *E.Branch);
        E.Successor == 0 && Fork.qualifies()) {
      Fork.separate();
      Separated.insert(E.Branch);
    }
  for (const Edge &E : Edges) {
    if (Separated.contains(E.Branch))
      continue;
    IRBuilder<> B(placeOnEdge(*E.Branch, E.Successor));
    if (E.Sinks)
      cast<Instruction>(E.Witness)->moveBefore(B.GetInsertPoint());
    Checks.require(B, E.Witness, E.Earlier == E.Successor);
  }
}

} // namespace sdc
