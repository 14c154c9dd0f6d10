#include "passes/analysis/Waiting.h"

#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;
using sdc::ptx::Modifier;

namespace sdc {

using ptx::OpClass;

AnalysisKey PollingAnalysis::Key;

bool mayWaitForBlocks(const Reach &Whole, bool Relocatable,
                      FunctionAnalysisManager &Analyses) {
  const auto Any = [&](auto Functions, bool Polling::*Trait) {
    return any_of(Functions, [&](Function *F) {
      return Analyses.getResult<PollingAnalysis>(*F).*Trait;
    });
  };
  const ArrayRef<Function *> All = Whole.Functions.getArrayRef();
  return Whole.SynchronisesGrid || (Whole.CallsOutside && Relocatable) ||
         Any(All, &Polling::Waits) ||
         (Any(All.drop_front(), &Polling::Reads) &&
          Any(All, &Polling::CallsInLoop));
}

Polling PollingAnalysis::run(Function &F, FunctionAnalysisManager &Analyses) {
  const Dataflow &Flow = Analyses.getResult<DataflowAnalysis>(F);
  const auto &Accesses = Analyses.getResult<MemoryAnalysis>(F);
  const LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);

  Polling Found;
  const std::vector<bool> Polled = Flow.dependents([&](unsigned Index) {
    const Dataflow::Node &N = Flow.Nodes[Index];
    if (!N.has(ptx::ReadsMemory) || N.Users.empty() || N.has(Modifier::Nc) ||
        !is_contained({ptx::Space::Global, ptx::Space::Generic},
                      Accesses[Index].Space))
      return false;
    const bool Synchronises = !N.Op->NotRepeatable.empty();
    Found.Reads |= Synchronises;
    const Loop *L = Loops.getLoopFor(N.I->getParent());
    if (!L)
      return false;
    // Any read that asks the same again hopes for news. A compare-and-swap
    // that tries new values only retries an update.
    return (Synchronises && !N.has(Modifier::Cas)) ||
           all_of(N.Inputs, [&](Dataflow::Edge Input) {
             const Dataflow::Node &From = Flow.Nodes[Input.Node];
             return From.IsConstant || !L->contains(From.I) ||
                    (N.has(Modifier::Cas) && Input.Role == ptx::Role::Address);
           });
  });
  for (const auto [Index, N] : enumerate(Flow.Nodes)) {
    Found.Waits |= N.isBranch() && N.LoopDepth && Polled[Index];
    Found.CallsInLoop |= N.is(OpClass::Call) && N.LoopDepth;
  }
  return Found;
}

} // namespace sdc
