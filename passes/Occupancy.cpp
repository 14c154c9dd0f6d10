#include "passes/Occupancy.h"

#include "passes/Dataflow.h"
#include "passes/Registers.h"
#include "ptx/Gpus.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace sdc {

/// Each try costs a run of ptxas. So there are few, none for long kernels, and
/// a second only where the first came close.
static constexpr unsigned Tries = 2, MostInstructions = 1000;
static constexpr int CloseBytes = 32;
/// A loop that a thread runs less often has little to overlap.
static constexpr double FewRounds = 2;

bool loopsOnItsOwn(Function &F, FunctionAnalysisManager &Analyses) {
  const LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
  const Dataflow &Flow = Analyses.getResult<DataflowAnalysis>(F);
  SmallPtrSet<const Loop *, 8> InStep;
  for (const Dataflow::Node &N : Flow.Nodes)
    if (N.is(ptx::OpClass::Barrier))
      InStep.insert(Loops.getLoopFor(N.I->getParent()));
  return any_of(Flow.Nodes, [&](const Dataflow::Node &N) {
    const Loop *L = Loops.getLoopFor(N.I->getParent());
    return L && L->isInnermost() && !InStep.contains(L) &&
           N.Executions >= FewRounds;
  });
}

Error lowerLimits(ArrayRef<StringRef> Kernels, const PlainBuild &Plain,
                  Trials &Ptxas,
                  function_ref<std::string(const ptx::RegisterLimits &)> Text,
                  ptx::RegisterLimits &Limits) {
  if (Plain.Results.empty() || Plain.relocatable())
    return Error::success();
  const ptx::Assembled &Before = Plain.Results.front();
  unsigned MostWarps = 0;
  for (const ptx::Assembler &How : Plain.Assemblers)
    MostWarps =
        std::max(MostWarps, ptx::gpuOf(How.Architecture).WarpsPerScheduler);

  std::map<StringRef, unsigned> Trying;
  for (const StringRef Kernel : Kernels)
    if (const auto Code = Before.Code.find(Kernel);
        Code == Before.Code.end() || Code->second.size() <= MostInstructions)
      Trying[Kernel] = std::max(Before.Registers.lookup(Kernel), 1U) - 1;
  for (unsigned Try = 0; Try < Tries; ++Try) {
    for (auto &[Kernel, Limit] : Trying)
      Limit = nextOccupancyStep(Limit, MostWarps);
    std::erase_if(Trying, [&](auto &Entry) {
      return Entry.second >= Limits[Entry.first].Count;
    });
    if (Trying.empty())
      break;
    ptx::RegisterLimits Candidate = Limits;
    for (const auto &[Kernel, Limit] : Trying)
      Candidate[Kernel].Count = Limit;
    // A run on the whole module may turn out to be the last that is needed.
    SDC_TRY(Runs, Trying.size() == Limits.size()
                      ? Ptxas.of(Text(Candidate))
                      : Ptxas.ofKernels(Text(Candidate),
                                        to_vector(make_first_range(Trying))));
    // An instruction may need more registers at once, or the user may have made
    // spills an error.
    if (!allAccepted(Runs))
      continue;
    std::erase_if(Trying, [&](auto &Entry) {
      const auto &[Kernel, Limit] = Entry;
      int Spilled = 0;
      for (const auto [Now, Then] : zip(Runs, Plain.Results))
        Spilled = std::max<int>(Spilled, Now.StackBytes.lookup(Kernel) -
                                             Then.StackBytes.lookup(Kernel));
      if (Spilled == 0)
        Limits[Kernel].Count = Limit;
      return Spilled == 0 || Spilled > CloseBytes;
    });
  }
  return Error::success();
}

} // namespace sdc
