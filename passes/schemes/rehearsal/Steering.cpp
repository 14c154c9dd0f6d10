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

bool steers(const Dataflow &Flow, ArrayRef<Access> Touched,
            ArrayRef<unsigned> Reads) {
  if (Reads.empty())
    return false;
  const DenseSet<unsigned> Stale(from_range, Reads);
  const auto IsKept = [&](unsigned At) {
    return Flow.Nodes[At].Op &&
           (Touched[At].isScratch() || Touched[At].Space == Space::Param ||
            Touched[At].Space == Space::Generic);
  };
  std::vector<bool> Tainted =
      Flow.dependents([&](unsigned At) { return Stale.contains(At); });
  // What is put into the block's own memory may come back from any load of it,
  // and likewise with the registers that stayed in PTX.
  const Function &Kernel = *Flow.Nodes.front().I->getFunction();
  const auto IsHeld = [&](unsigned At) {
    return Flow.Nodes[At].Op && Flow.Nodes[At].Op->Held;
  };
  if (any_of(seq<unsigned>(Tainted.size()), [&](unsigned At) {
        return Tainted[At] &&
               (IsHeld(At) ||
                (Flow.Nodes[At].has(ptx::WritesMemory) && IsKept(At)));
      }))
    Tainted = Flow.dependents([&](unsigned At) {
      const Node &N = Flow.Nodes[At];
      return Stale.contains(At) || IsHeld(At) ||
             (N.is(OpClass::Load) && IsKept(At) &&
              !readsKernelParameter(Kernel, *N.Op));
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

bool storesTiming(const Dataflow &Flow) {
  const std::vector<bool> Timed = Flow.dependents(
      [&](unsigned At) { return Flow.Nodes[At].is(ptx::Opcode::Mbarrier); });
  return any_of(zip(Flow.Nodes, Timed), [](const auto &Both) {
    const auto &[N, IsTimed] = Both;
    return IsTimed && N.has(ptx::WritesMemory);
  });
}

} // namespace sdc
