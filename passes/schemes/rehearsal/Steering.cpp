#include "passes/schemes/rehearsal/Steering.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/CFG.h"

using namespace llvm;
using sdc::ptx::OpClass;
using sdc::ptx::Space;

namespace sdc {

using Node = Dataflow::Node;

/// For each node, whether a thread may come to it after one that IsEarlier.
static std::vector<bool> following(const Dataflow &Flow,
                                   function_ref<bool(unsigned)> IsEarlier) {
  DenseSet<const BasicBlock *> Holding, Later;
  std::vector<bool> Follows(Flow.Nodes.size());
  for (const auto [Index, N] : enumerate(Flow.Nodes)) {
    Follows[Index] = Holding.contains(N.I->getParent());
    if (IsEarlier(Index))
      Holding.insert(N.I->getParent());
  }
  for (SmallVector<const BasicBlock *> Work(Holding.begin(), Holding.end());
       !Work.empty();)
    for (const BasicBlock *Next : successors(Work.pop_back_val()))
      if (Later.insert(Next).second)
        Work.push_back(Next);
  for (const auto [Index, N] : enumerate(Flow.Nodes))
    Follows[Index] = Follows[Index] || Later.contains(N.I->getParent());
  return Follows;
}

std::vector<bool> afterWrites(const Dataflow &Flow,
                              function_ref<bool(unsigned)> Writes) {
  const auto Meets = [&](unsigned At) {
    return Flow.Nodes[At].is(OpClass::Barrier);
  };
  std::vector<bool> InThread = following(Flow, Writes);
  // Threads may wait for each other at different instructions.
  if (none_of(seq<unsigned>(Flow.Nodes.size()),
              [&](unsigned At) { return Meets(At) && InThread[At]; }))
    return InThread;
  return following(Flow, [&](unsigned At) { return Writes(At) || Meets(At); });
}

// What is put into the block's own memory may come back from any load of it,
// and likewise with the registers that stayed in PTX.

static bool isKept(const Access &Touched) {
  return Touched.isScratch() || Touched.Space == Space::Param ||
         Touched.Space == Space::Generic;
}

static bool putsAway(const Node &N, const Access &Touched) {
  return N.Op && (N.Op->Held || (N.has(ptx::WritesMemory) && isKept(Touched)));
}

static bool takesBack(const Node &N, const Access &Touched) {
  return N.Op &&
         (N.Op->Held || (N.is(OpClass::Load) && isKept(Touched) &&
                         !readsKernelParameter(*N.I->getFunction(), *N.Op)));
}

bool steers(const Dataflow &Flow, ArrayRef<Access> Touched,
            ArrayRef<unsigned> Reads) {
  if (Reads.empty())
    return false;
  const DenseSet<unsigned> Stale(from_range, Reads);
  std::vector<bool> Tainted =
      Flow.dependents([&](unsigned At) { return Stale.contains(At); });
  if (any_of(seq<unsigned>(Tainted.size()), [&](unsigned At) {
        return Tainted[At] && putsAway(Flow.Nodes[At], Touched[At]);
      }))
    Tainted = Flow.dependents([&](unsigned At) {
      return Stale.contains(At) || takesBack(Flow.Nodes[At], Touched[At]);
    });
  return any_of(Flow.Nodes, [&](const Node &N) {
    return any_of(N.Inputs, [&](Dataflow::Edge Input) {
      const bool OnlyComputes =
          N.isPhi() || (N.Op && onlyComputes(N.Op->Class));
      return Tainted[Input.Node] && !OnlyComputes &&
             (N.isBranch() ||
              !is_contained({ptx::Role::Value, ptx::Role::Previous},
                            Input.Role));
    });
  });
}

std::vector<bool> steeredBy(const Dataflow &Flow, ArrayRef<Access> Touched,
                            const PostDominatorTree &Joins,
                            ArrayRef<unsigned> Reads) {
  const unsigned Count = Flow.Nodes.size();
  std::vector<bool> Tainted(Count), Steered(Count);
  SmallVector<unsigned> Work(Reads);
  DenseSet<const BasicBlock *> Forked;
  const auto Add = [&](auto &&Instructions) {
    for (const Instruction &I : Instructions)
      if (const auto Found = Flow.Index.find(&I); Found != Flow.Index.end()) {
        Steered[Found->second] = true;
        Work.push_back(Found->second);
      }
  };
  for (bool ComesBack = false; !Work.empty();) {
    const unsigned At = Work.pop_back_val();
    const Node &N = Flow.Nodes[At];
    if (Tainted[At])
      continue;
    Tainted[At] = true;
    if (N.is(ptx::Opcode::Exit))
      return std::vector<bool>(Count, true);
    for (const auto [User, Role] : N.Users) {
      Steered[User] = Steered[User] || Role != ptx::Role::Value;
      Work.push_back(User);
    }
    if (putsAway(N, Touched[At]) && !std::exchange(ComesBack, true))
      for (const unsigned Other : seq(Count))
        if (takesBack(Flow.Nodes[Other], Touched[Other]))
          Work.push_back(Other);
    if (!N.isBranch())
      continue;
    // The branches among these blocks lead on to the rest of its ways.
    const DomTreeNode *Join = Joins.getNode(N.I->getParent())->getIDom();
    for (const BasicBlock *Next : successors(N.I))
      for (const DomTreeNode *Way = Joins.getNode(Next);
           Way != Join && Way->getBlock(); Way = Way->getIDom())
        if (Forked.insert(Way->getBlock()).second)
          Add(*Way->getBlock());
    if (Join->getBlock())
      Add(Join->getBlock()->phis());
  }
  for (const unsigned At : seq(Count))
    Steered[At] = Steered[At] || (Flow.Nodes[At].Op && Flow.Nodes[At].Op->Held);
  return Steered;
}

bool storesTiming(const Dataflow &Flow) {
  const std::vector<bool> Timed = Flow.dependents(
      [&](unsigned At) { return Flow.Nodes[At].is(ptx::Opcode::Mbarrier); });
  return any_of(zip(Flow.Nodes, Timed), [](const auto &Both) {
    const auto &[N, IsTimed] = Both;
    return IsTimed && N.has(ptx::WritesMemory);
  });
}

} // namespace sdc
