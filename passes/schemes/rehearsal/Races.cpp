#include "passes/schemes/rehearsal/Races.h"

#include "passes/Session.h"
#include "passes/analysis/Memory.h"

#include "llvm/IR/Dominators.h"

using namespace llvm;
using sdc::ptx::OpClass;
using sdc::ptx::Relation;
using sdc::ptx::Role;
using sdc::ptx::Space;

namespace sdc {

/// Whether only the threads of one index, as in `threadIdx.x == 0`, run Store.
static bool isForChosenThreads(const Dataflow &Flow,
                               const Dataflow::Node &Store,
                               const DominatorTree &Dominators,
                               function_ref<bool(unsigned)> IsIndex) {
  const auto Chooses = [&](std::optional<unsigned> Test, bool Holds) {
    return Test && IsIndex(*Test) && Flow.Nodes[*Test].Op &&
           Flow.Nodes[*Test].Op->Tests ==
               (Holds ? Relation::Equal : Relation::Unequal);
  };
  for (const Dataflow::Edge Input : Store.Inputs)
    if (Input.Role == Role::Guard &&
        Chooses(Input.Node, !Store.Op->Syntax.GuardNegated))
      return true;
  const BasicBlock *Block = Store.I->getParent();
  for (const DomTreeNode *Above = Dominators.getNode(Block)->getIDom(); Above;
       Above = Above->getIDom())
    if (const auto *Branch = dyn_cast<BranchInst>(&Above->getBlock()->back());
        Branch && Branch->isConditional())
      for (const unsigned Way : {0U, 1U})
        if (Chooses(Flow.producerOf(Branch->getCondition()), Way == 0) &&
            Dominators.dominates(
                BasicBlockEdge(Above->getBlock(), Branch->getSuccessor(Way)),
                Block))
          return true;
  return false;
}

bool mayRaceInBlock(Function &Kernel, Session &S) {
  const Dataflow &Flow = S.get<DataflowAnalysis>(Kernel);
  const std::vector<Access> &Touched = S.get<MemoryAnalysis>(Kernel);
  const std::vector<bool> Varies = Flow.dependents([&](unsigned At) {
    const ptx::Operation *Op = Flow.Nodes[At].Op;
    return Op &&
           (Op->Special == ptx::SpecialKind::PerThread ||
            (Op->Class == OpClass::Load && Touched[At].Space == Space::Local));
  });
  const std::vector<bool> IsData = Flow.dependents([&](unsigned At) {
    const Dataflow::Node &N = Flow.Nodes[At];
    return Varies[At] && (N.is(OpClass::Load) || N.is(OpClass::Texture));
  });
  const DominatorTree Dominators(Kernel);

  return any_of(zip(Flow.Nodes, Touched), [&](const auto &Both) {
    const auto &[N, Where] = Both;
    if (Where.Space != Space::Shared && Where.Space != Space::Generic)
      return false;
    if (N.is(OpClass::Load))
      return S.Options.AnyLoadMayRace && Where.MayRace;
    const auto Takes = [&N = N](Role Played, const std::vector<bool> &Kind) {
      return any_of(N.Inputs, [&](Dataflow::Edge Input) {
        return Input.Role == Played && Kind[Input.Node];
      });
    };
    if (!N.is(ptx::Opcode::St) || !Takes(Role::Value, Varies))
      return false;
    return Takes(Role::Address, IsData) ||
           (!Takes(Role::Address, Varies) &&
            !isForChosenThreads(Flow, N, Dominators, [&](unsigned At) {
              return Varies[At] && !IsData[At];
            }));
  });
}

} // namespace sdc
