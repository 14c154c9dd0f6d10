#include "passes/baseline/Occupancy.h"

#include "passes/Session.h"
#include "passes/analysis/Dataflow.h"
#include "passes/baseline/Misfits.h"
#include "passes/baseline/Registers.h"
#include "ptx/Gpus.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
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

/// Runs ptxas with each of Trying's kernels at its limit there.
static Expected<ArrayRef<ptx::Trial>>
tryLimits(Module &M, Session &S,
          const MapVector<Function *, unsigned> &Trying) {
  SmallVector<StringRef> Names;
  for (const auto &[Kernel, Limit] : Trying) {
    setNumber(*Kernel, ptx::RegistersAttribute, Limit);
    Names.push_back(Kernel->getName());
  }
  SDC_TRY(Text, S.emit());
  for (Function *Kernel : make_first_range(Trying))
    setNumber(*Kernel, ptx::RegistersAttribute,
              numberOf(*Kernel, note::MostRegisters));
  // A run on the whole module may turn out to be the last that is needed.
  // Rehearsed versions are at nvcc's occupancy from the start.
  const size_t Limited = count_if(M, [](const Function &F) {
    return F.hasFnAttribute(ptx::RegistersAttribute) &&
           !F.hasFnAttribute(ptx::LastParameterAttribute);
  });
  return Names.size() == Limited ? S.trials().of(Text)
                                 : S.trials().ofKernels(Text, Names);
}

Error raiseOccupancy(Module &M, Session &S) {
  const PlainBuild &Plain = S.plain();
  if (Plain.Results.empty() || Plain.relocatable())
    return Error::success();
  // Where the module may well not fit, these runs of ptxas would be wasted.
  if (any_of(M, [&](const Function &F) {
        return F.hasFnAttribute(note::Misfits) || S.calls().at(&F).Recurses;
      })) {
    SDC_TRY(Found, findMisfits(M, S));
    if (!Found.empty())
      return Error::success();
  }

  MapVector<Function *, unsigned> Trying;
  for (Function &F : M)
    if (F.hasFnAttribute(ptx::RegistersAttribute) &&
        !F.hasFnAttribute(note::WantsRegisters) &&
        Plain.codeOf(F).size() <= MostInstructions)
      Trying[&F] =
          std::max(Plain.Results.front().Registers.lookup(ptx::sourceNameOf(F)),
                   1U) -
          1;
  for (unsigned Try = 0; Try < Tries; ++Try) {
    for (unsigned &Limit : make_second_range(Trying))
      Limit = *min_element(
          map_to_vector(Plain.Assemblers, [&](const ptx::Assembler &How) {
            return nextOccupancyStep(Limit, ptx::gpuOf(How.Architecture));
          }));
    Trying.remove_if([](const auto &Entry) {
      return Entry.second >= numberOf(*Entry.first, note::MostRegisters);
    });
    if (Trying.empty())
      break;
    SDC_TRY(Runs, tryLimits(M, S, Trying));
    // An instruction may need more registers at once, or the user may have made
    // spills an error.
    if (!allAccepted(Runs))
      continue;
    Trying.remove_if([&](const auto &Entry) {
      const auto &[Kernel, Limit] = Entry;
      int Spilled = 0;
      for (const auto [Now, Then] : zip(Runs, Plain.Results))
        Spilled = std::max<int>(
            Spilled, Now.StackBytes.lookup(Kernel->getName()) -
                         Then.StackBytes.lookup(ptx::sourceNameOf(*Kernel)));
      if (Spilled == 0)
        setNumber(*Kernel, ptx::RegistersAttribute, Limit);
      return Spilled == 0 || Spilled > CloseBytes;
    });
  }
  return Error::success();
}

} // namespace sdc
