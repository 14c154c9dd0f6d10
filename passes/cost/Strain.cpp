#include "passes/cost/Strain.h"

#include "passes/Session.h"
#include "passes/analysis/Dataflow.h"
#include "passes/baseline/Registers.h"
#include "passes/schemes/Versions.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;

namespace sdc {
namespace {

/// A function's resources on one GPU, in the plain and the hardened build.
struct Growth {
  const ptx::Gpu *Target;
  unsigned RegistersBefore, RegistersAfter, StackBefore, StackAfter;

  double fewerWarps() const {
    return std::max(1.0 * residentWarps(RegistersBefore, *Target) /
                        residentWarps(RegistersAfter, *Target),
                    1.0);
  }
  /// Those of a thread that the data cache has no room for.
  double spilledWords() const {
    const double Threads =
        32.0 * Target->Schedulers * residentWarps(RegistersAfter, *Target);
    return std::max(1.0 * StackAfter - StackBefore -
                        Target->SpillRoomBytes / Threads,
                    0.0) /
           4;
  }
};

} // namespace

/// A predicted time may pass its budget by this factor.
static constexpr double Tolerated = 1.05;

/// For each architecture on which ptxas compiled F by itself.
static SmallVector<Growth> growthsOf(const Function &F, const Session &S,
                                     ArrayRef<ptx::Trial> Runs) {
  const StringRef Name = F.getName();
  SmallVector<Growth> Found;
  for (const auto [Now, Then, How] :
       zip(Runs, S.plain().Results, S.plain().Assemblers))
    if (Now.Registers.lookup(Name) && Then.Registers.lookup(Name))
      Found.push_back({&ptx::gpuOf(How.Architecture),
                       Then.Registers.lookup(Name), Now.Registers.lookup(Name),
                       Then.StackBytes.lookup(Name),
                       Now.StackBytes.lookup(Name)});
  return Found;
}

/// Both lengthen the wait for memory, which overlaps with the other work.
static double strainOf(const Prediction &Said, const Growth &Grown) {
  const ptx::Rates &Speed = Grown.Target->Speed;
  const double Waiting =
      Said.Waiting * std::pow(Grown.fewerWarps(), Speed.WarpsPower) +
      Said.WaitPerSpill * Grown.spilledWords();
  return std::pow(1 + std::pow(Waiting / Said.Time, Speed.Overlap) -
                      std::pow(Said.Waiting / Said.Time, Speed.Overlap),
                  1 / Speed.Overlap);
}

Error weighStrain(Module &M, Session &S) {
  if (S.plain().Results.empty() ||
      (!S.Options.Budget && S.Options.ReportPath.empty()))
    return Error::success();
  SDC_TRY(Text, S.emit());
  SDC_TRY(Runs, S.trials().of(Text));
  for (auto &[Name, Report] : S.Reports) {
    const Function *F = M.getFunction(Name);
    if (!F || !isKernel(*F) || !F->hasFnAttribute(note::Protected))
      continue;
    Prediction &Said = Report.Predicted;
    for (const Growth &Grown : growthsOf(*F, S, Runs))
      Said.Strain = std::max(Said.Strain, strainOf(Said, Grown));
    Said.Time *= Said.Strain;
  }
  return Error::success();
}

bool tightenBudgets(const Session &S, Module &Unprotected) {
  // Fewer twins may well take as many registers, so they are not all given up.
  constexpr double LeastAllowance = 0.4;
  bool Tightened = false;
  for (const auto &[Name, Report] : S.Reports) {
    const Prediction &Said = Report.Predicted;
    Function *F = Unprotected.getFunction(Name);
    if (!S.Options.Budget || !F || F->hasFnAttribute(note::Allowance) ||
        Said.Strain < Tolerated || Said.Time <= Tolerated * *S.Options.Budget)
      continue;
    setNumber(*F, note::Allowance,
              100 * std::max((*S.Options.Budget - 1) / (Said.Time - 1),
                             LeastAllowance));
    Tightened = true;
  }
  return Tightened;
}

/// Empty if there is none. How often spilled words are used is not known, so
/// any spill counts.
static std::string causeOfOverrun(const Prediction &Said, const Growth &Grown,
                                  double Budget) {
  if (Grown.StackAfter > Grown.StackBefore)
    return formatv("it spills: its stack grows from {0} to {1} bytes",
                   Grown.StackBefore, Grown.StackAfter);
  if (Said.Strain > 1 && Grown.fewerWarps() > 1 &&
      (Said.Time > Tolerated * Budget || Grown.fewerWarps() > Budget))
    return formatv("fewer warps fit: its registers grow from {0} to {1}",
                   Grown.RegistersBefore, Grown.RegistersAfter);
  return "";
}

Error warnOfOverruns(Module &M, Session &S) {
  if (!S.Options.Budget || S.plain().Results.empty())
    return Error::success();
  SDC_TRY(Text, S.emit());
  SDC_TRY(Runs, S.trials().of(Text));
  for (Function &F : make_filter_range(M, std::not_fn(isCopy)))
    for (const Growth &Grown : growthsOf(F, S, Runs))
      if (const std::string Cause = causeOfOverrun(
              S.Reports[F.getName().str()].Predicted, Grown, *S.Options.Budget);
          !Cause.empty()) {
        warn(F, Warning::Other,
             formatv("may take more than the budget of {0:F2}, since {1}. "
                     "SDC_BUDGET keeps to a budget by measurement",
                     *S.Options.Budget, Cause));
        break;
      }
  return Error::success();
}

} // namespace sdc
