#include "passes/Pipeline.h"

#include "passes/Accounting.h"
#include "passes/Fitting.h"
#include "passes/Survey.h"
#include "passes/analysis/Waiting.h"
#include "passes/baseline/Approximations.h"
#include "passes/baseline/Occupancy.h"
#include "passes/baseline/Reductions.h"
#include "passes/baseline/Registers.h"
#include "passes/baseline/Rounding.h"
#include "passes/cost/Strain.h"
#include "passes/interface/Mark.h"
#include "passes/interface/Profile.h"
#include "passes/proneness/Features.h"
#include "passes/proneness/Scores.h"
#include "passes/schemes/Scheme.h"
#include "passes/schemes/Versions.h"
#include "passes/schemes/rehearsal/RehearsalScheme.h"
#include "passes/schemes/twin/Exchanges.h"
#include "passes/schemes/twin/PureCalls.h"
#include "passes/schemes/twin/Uncapped.h"

using namespace llvm;

namespace sdc {

namespace {

struct PassRow {
  StringLiteral Name;
  Error (*Run)(Module &, Session &);
  /// It is one of those that `sdc-until-it-fits` repeats.
  bool IsRepeated = false;
};

constexpr bool Repeated = true;
constexpr PassRow PassList[] = {
    {"sdc-apply-profile", applyProfile},
    {"sdc-choose-functions", chooseFunctions},
    {"sdc-note-behaviour", noteBehaviour},
    {"sdc-keep-exchanges-in-step", keepExchangesInStep},
    {"sdc-find-pure-functions", findPureFunctions},
    {"sdc-score", scoreInstructions},
    {"sdc-pin-approximations", pinApproximations},
    {"sdc-pin-reductions", pinReductions},
    {"sdc-pin-rounding", pinRounding},
    {"sdc-plan", planProtection, Repeated},
    {"sdc-add-plain", addPlainVersions, Repeated},
    {"sdc-add-rehearsed", addRehearsedVersions, Repeated},
    {"sdc-protect", applyProtection, Repeated},
    {"sdc-limit-registers", limitRegisters, Repeated},
    {"sdc-mark", addMark, Repeated},
    {"sdc-raise-occupancy", raiseOccupancy, Repeated},
    {"sdc-add-uncapped", addUncappedVersions, Repeated},
    {"sdc-weigh-strain", weighStrain, Repeated},
    {"sdc-warn-of-overruns", warnOfOverruns},
    {"sdc-account", account},
};

constexpr StringLiteral FittingName = "sdc-until-it-fits";

// Our passes tell the session what they change, so they preserve the rest.

/// A class for each row, since LLVM knows a pass by its class.
template <size_t Index> struct ListedPass : PassInfoMixin<ListedPass<Index>> {
  explicit ListedPass(PassMaker &Maker) : Maker(&Maker) {}
  static StringRef name() { return PassList[Index].Name; }
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    Maker->run(name(), M, Analyses,
               [&](Session &S) { return PassList[Index].Run(M, S); });
    return PreservedAnalyses::all();
  }

  PassMaker *Maker;
};

struct FittingPass : PassInfoMixin<FittingPass> {
  FittingPass(PassMaker &Maker, ModulePassManager Inner)
      : Maker(&Maker), Inner(std::move(Inner)) {}
  static StringRef name() { return FittingName; }
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    Maker->run(name(), M, Analyses, [&](Session &S) {
      return repeatUntilItFits(M, S, [&] {
        Inner.run(M, Analyses);
        return Maker->takeFailure();
      });
    });
    return PreservedAnalyses::all();
  }

  PassMaker *Maker;
  ModulePassManager Inner;
};

template <size_t... Index>
bool addListed(ModulePassManager &Passes, StringRef Name, PassMaker &Maker,
               std::index_sequence<Index...>) {
  return ((PassList[Index].Name == Name &&
           (Passes.addPass(ListedPass<Index>(Maker)), true)) ||
          ...);
}

} // namespace

std::vector<StringRef> passNames() {
  std::vector<StringRef> Names{FittingName};
  for (const PassRow &Row : PassList)
    Names.push_back(Row.Name);
  return Names;
}

bool PassMaker::add(ModulePassManager &Passes, StringRef Name,
                    ArrayRef<Element> Inner) {
  if (Name == HardeningPipeline) {
    std::vector<Element> Loop;
    for (const PassRow &Row : PassList) {
      if (Row.IsRepeated) {
        Loop.push_back({Row.Name});
        continue;
      }
      if (!Loop.empty())
        add(Passes, FittingName, std::exchange(Loop, {}));
      add(Passes, Row.Name);
    }
    return true;
  }
  if (Name != FittingName)
    return addListed(Passes, Name, *this,
                     std::make_index_sequence<std::size(PassList)>());
  ModulePassManager Loop;
  for (const Element &Next : Inner)
    if (!add(Loop, Next.Name, Next.InnerPipeline) &&
        !(Foreign && Foreign(Loop, Next)))
      return false;
  Passes.addPass(FittingPass(*this, std::move(Loop)));
  return true;
}

void PassMaker::run(StringRef Name, Module &M, ModuleAnalysisManager &Analyses,
                    function_ref<Error(Session &)> Body) {
  if (Failure)
    return;
  Error Problem = S.open(M, Analyses);
  if (!Problem)
    Problem = Body(S);
  if (Problem)
    Failure = toString(std::move(Problem));
  if (AfterPass)
    AfterPass(Name, M);
}

Error PassMaker::takeFailure() {
  return Failure ? fail(*std::exchange(Failure, std::nullopt))
                 : Error::success();
}

void registerHardeningAnalyses(FunctionAnalysisManager &Analyses) {
  registerAnalyses(Analyses);
  Analyses.registerPass([] { return PollingAnalysis(); });
}

void registerHardeningAnalyses(ModuleAnalysisManager &Analyses) {
  Analyses.registerPass([] { return CallsAnalysis(); });
  Analyses.registerPass([] { return BodiesAnalysis(); });
}

} // namespace sdc
