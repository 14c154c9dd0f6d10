#include "measure/Measuring.h"

#include "injector/Campaign.h"
#include "injector/Gpu.h"
#include "measure/Comparability.h"
#include "passes/interface/Options.h"
#include "runtime/BudgetText.h"
#include "support/Files.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace llvm;

namespace sdc {

using driver::Verdict;

static const TimedRun &medianOf(const Series &Runs) {
  auto ByTime = to_vector(make_pointer_range(Runs.Rounds));
  sort(ByTime, [](const TimedRun *A, const TimedRun *B) {
    return A->total().Seconds < B->total().Seconds;
  });
  return *ByTime[(ByTime.size() - 1) / 2];
}

static Verdict verdictOn(const std::string &Kernel, const TimedRun &Plain) {
  if (const auto Found = Plain.Audited.find(Kernel);
      Found != Plain.Audited.end())
    return Found->second.Found;
  return Verdict::Plain;
}

static bool hasChecks(Verdict Found) {
  return Found == Verdict::Hardened || Found == Verdict::Partial;
}

static MeasuredRun compare(const Series &Runs, const TimedRun &Plain) {
  const TimedRun &Own = medianOf(Runs);
  const double Base = Plain.total().Seconds;
  MeasuredRun Result{Runs.Name, Own.total().Seconds, Own.total().Seconds / Base,
                     Own.total().Launches};
  for (const auto &[Name, Versions] : Own.Kernels) {
    if (!hasChecks(verdictOn(Name, Plain)))
      continue;
    const uint64_t All = Versions.total().Launches,
                   Protected = All - Versions.of(Version::Plain).Launches;
    Result.ProtectedLaunches += Protected;
    const auto Before = Plain.Kernels.find(Name);
    if (Before == Plain.Kernels.end() || !All)
      continue;
    const double Each = Before->second.total().Seconds / Base / All;
    Result.ProtectedShare += Each * Protected;
    Result.RehearsedShare += Each * Versions.of(Version::Rehearsed).Launches;
  }
  return Result;
}

static void addNotes(ArrayRef<Series> All, Measurement &Result) {
  const MeasuredRun &Plain = Result.Runs.front();
  if (Plain.ProtectedLaunches)
    Result.Notes.push_back(formatv(
        "{0:P1} of the plain run's time is in protected kernels, whose cost is "
        "left out: they have no plain version, or are launched where the "
        "runtime does not see it.",
        Plain.ProtectedShare));
  for (const MeasuredRun &Run : Result.Runs)
    if (Run.Launches != Plain.Launches)
      Result.Notes.push_back(
          formatv("The run '{0}' had {1} launches, and the plain one {2}.",
                  Run.Name, Run.Launches, Plain.Launches));
  SetVector<StringRef> Warnings;
  for (const Series &Runs : All)
    Warnings.insert_range(Runs.Rounds.front().Warnings);
  for (const StringRef Warning : Warnings)
    Result.Notes.push_back(("The runtime warned: " + Warning + ".").str());
}

Measurement compareSeries(ArrayRef<Series> All) {
  const TimedRun &Plain = medianOf(All.front());
  Measurement Result;
  Result.Rounds = All.front().Rounds.size();
  for (const Series &Runs : All)
    Result.Runs.push_back(compare(Runs, Plain));
  if (Result.Rounds > 1) {
    const auto [Least, Most] = std::ranges::minmax(
        map_to_vector(All.front().Rounds,
                      [](const TimedRun &Run) { return Run.total().Seconds; }));
    Result.Noise = Most / Least - 1;
  }
  for (const auto &[Name, Versions] : Plain.Kernels) {
    const Verdict Found = verdictOn(Name, Plain);
    const KernelTime Before = Versions.total();
    Result.Kernels.push_back(
        {Name,
         (Found == Verdict::Plain
              ? StringRef(ForeignStatus)
              : driver::VerdictNames[static_cast<size_t>(Found)])
             .str(),
         Before.Launches, Before.Seconds});
  }
  for (const Series &Runs : All)
    for (const auto &Times = medianOf(Runs).Kernels;
         MeasuredKernel &Kernel : Result.Kernels) {
      std::optional<double> &Ratio = Kernel.Overheads.emplace_back();
      const auto Found = Times.find(Kernel.Name);
      if (Found == Times.end() || Kernel.Seconds <= 0)
        continue;
      const KernelTime Sum = Found->second.total();
      Ratio = Sum.Seconds / Kernel.Seconds;
      if (Runs.Name == nameOf(Version::Rehearsed))
        Kernel.Rehearsable = Found->second.of(Version::Rehearsed).Launches /
                             std::max<double>(Sum.Launches, 1);
    }
  stable_sort(Result.Kernels, [](const auto &A, const auto &B) {
    return A.Seconds > B.Seconds;
  });
  addNotes(All, Result);
  return Result;
}

static void dropKernel(Campaign &A, Campaign &B, StringRef Kernel) {
  const auto IsIts = [&](const auto &Row) { return Row.Kernel == Kernel; };
  for (Campaign *Results : {&A, &B}) {
    erase_if(Results->Launches, IsIts);
    erase_if(Results->Trials, IsIts);
  }
}

/// A kernel with a declined launch in either campaign is left out of both.
static void dropDeclined(Campaign &A, Campaign &B, Measurement &Result) {
  std::map<std::string, std::string> Declined;
  for (const LaunchRecord &Launch :
       concat<LaunchRecord>(A.Launches, B.Launches))
    if (!Launch.Declined.empty())
      Declined.try_emplace(Launch.Kernel, Launch.Declined);
  for (const auto &[Kernel, Cause] : Declined) {
    dropKernel(A, B, Kernel);
    if (const std::string Note =
            "The injector declined " + shortName(Kernel) + ": " + Cause + ".";
        !is_contained(Result.Notes, Note))
      Result.Notes.push_back(Note);
  }
}

void addRehearsalCoverage(Measurement &Result, Campaign Plain,
                          Campaign Rehearsed) {
  dropDeclined(Plain, Rehearsed, Result);
  for (const MeasuredKernel &Kernel : Result.Kernels)
    if (Kernel.Rehearsable != 1)
      dropKernel(Plain, Rehearsed, Kernel.Name);
  if (Plain.Launches.empty() || !mismatchOf(Plain, Rehearsed).empty())
    return;
  const auto Injected = injectedKernels(Plain);
  for (MeasuredKernel &Kernel : Result.Kernels)
    if (Injected.contains(Kernel.Name))
      Kernel.CoveredByRehearsal = coverageOf(Tally::of(Plain, Kernel.Name),
                                             Tally::of(Rehearsed, Kernel.Name));
  Result.CoveredByRehearsal =
      coverageOf(Tally::of(Plain), Tally::of(Rehearsed));
  if (Result.CoveredByRehearsal)
    Result.Notes.push_back(formatv(
        "Rehearsal covers {0} of one-off faults in {1} launches "
        "whose kernels always allow it.",
        formatShare(Result.CoveredByRehearsal->Value), Plain.Launches.size()));
}

void addCoverage(Measurement &Result, Campaign Plain, Campaign Protected) {
  dropDeclined(Plain, Protected, Result);
  if (const std::string Why = mismatchOf(Plain, Protected);
      !Why.empty() || Plain.Launches.empty()) {
    Result.Notes.push_back("There is no coverage, since " +
                           (Why.empty() ? "no launch took faults" : Why) + ".");
    return;
  }
  const auto Injected = injectedKernels(Plain);
  double Missed = 0;
  for (MeasuredKernel &Kernel : Result.Kernels)
    if (Injected.contains(Kernel.Name))
      Kernel.Covered = coverageOf(Tally::of(Plain, Kernel.Name),
                                  Tally::of(Protected, Kernel.Name));
    else
      Missed += Kernel.Seconds / Result.Runs.front().Seconds;
  const auto Whole = Result.Covered =
      coverageOf(Tally::of(Plain), Tally::of(Protected));
  if (!Whole) {
    Result.Notes.push_back(formatv("There is no coverage, since fewer than {0} "
                                   "faults in the plain versions were SDCs.",
                                   LeastPlainSdcs));
    return;
  }
  Result.SevereCovered =
      coverageOf(Tally::of(Plain), Tally::of(Protected), UsualTolerance);
  if (Result.SevereCovered)
    Result.Notes.push_back(
        formatv("Twins cover {0} of the SDCs with an error above {1:P0}, by "
                "types guessed from the data.",
                formatShare(Result.SevereCovered->Value), UsualTolerance));
  if (const std::string Sample = describeSample(Plain); !Sample.empty())
    Result.Notes.push_back("In the campaigns, " + Sample + ".");
  const double Full = Result.Runs[1].ProtectedShare;
  const Coverage Other = Result.CoveredByRehearsal.value_or(*Whole);
  for (MeasuredRun &Run : drop_begin(Result.Runs)) {
    const auto Mix = [&](double Coverage::*Figure) {
      return Full > 0 ? ((Run.ProtectedShare - Run.RehearsedShare) *
                             (*Whole).*Figure +
                         Run.RehearsedShare * Other.*Figure) /
                            Full
                      : 0;
    };
    Run.Covered = {Mix(&Coverage::Value), Mix(&Coverage::Low),
                   Mix(&Coverage::High)};
  }
  Result.Notes.push_back(formatv(
      "Coverage is of one-off faults in {0} launches, with the version "
      "'twin'. It leaves out kernels with {1:P1} of the time. A run's "
      "is scaled by the time that it protected with each scheme{2}.",
      Plain.Launches.size(), Missed,
      Result.CoveredByRehearsal ? "" : ", taking both to cover as twins do"));
}

/// Whether a kernel that ran has that version.
static bool offers(const TimedRun &Run, Version Kind) {
  return any_of(Run.Audited, [&](const auto &Entry) {
    return Run.Kernels.contains(Entry.first) &&
           is_contained(Entry.second.Versions, nameOf(Kind));
  });
}

static Series forcing(Version Kind) {
  return {nameOf(Kind).str(),
          {{"SDC_VERSION", nameOf(Kind).str()}, {"SDC_BUDGET", "none"}}};
}

static Series spending(const std::string &Name, const std::string &Budget) {
  return {Name, {{"SDC_VERSION", ""}, {"SDC_BUDGET", Budget}}};
}

static Expected<std::vector<Series>> timeSeries(const MeasureOptions &Options,
                                                const ScratchFolder &Scratch) {
  std::vector<Series> All{forcing(Version::Plain)};
  for (unsigned Round = 1; Round <= Options.Rounds; ++Round)
    for (size_t At = 0; At < All.size(); ++At) {
      Options.OnProgress(formatv("timing '{0}', round {1} of {2}", All[At].Name,
                                 Round, Options.Rounds));
      SDC_TRY(Run, timeKernels({Options.Command, All[At].Environment},
                               Options.LaunchLimit,
                               Scratch.file(Twine(Round) + "-" + Twine(At))));
      const TimedRun &Done = All[At].Rounds.emplace_back(std::move(Run));
      if (const int Usual = All.front().Rounds.front().Status;
          Done.Status != Usual)
        return fail(formatv("the run '{0}' ended with status {1}, and the "
                            "first with {2}",
                            All[At].Name, Done.Status, Usual));
      if (All.size() > 1)
        continue;
      All.push_back(spending("protected", "none"));
      for (const Version Kind : {Version::Uncapped, Version::Rehearsed}) {
        if (!Options.EachVersion || !offers(Done, Kind))
          continue;
        if (All.size() == 2)
          All.push_back(forcing(Version::Twins));
        All.push_back(forcing(Kind));
      }
      for (const std::string &Budget : Options.Budgets)
        All.push_back(spending(Budget, Budget));
    }
  return All;
}

static Error injectFaults(const MeasureOptions &Options,
                          const ScratchFolder &Scratch, Measurement &Result) {
  CampaignPlan Plan{{.Command = Options.Command,
                     .Trials = Options.Trials,
                     .OutputTypes = {ElementType::Guessed},
                     .Launches = Options.SampledLaunches,
                     .LaunchLimit = Options.LaunchLimit}};
  for (const MeasuredKernel &Kernel : Result.Kernels)
    Plan.Counted[Kernel.Name] = Kernel.Launches;
  const auto Inject = [&](Version Kind) {
    Options.OnProgress(("injecting faults into '" + nameOf(Kind) + "'").str());
    Plan.Asked.Kind = Kind;
    Plan.Folder = Scratch.file(nameOf(Kind));
    return runCampaign(Plan);
  };
  SDC_TRY(Plain, Inject(Version::Plain));
  SDC_TRY(Twins, Inject(Version::Twins));
  if (any_of(Result.Kernels, [](const MeasuredKernel &Kernel) {
        return Kernel.Rehearsable == 1;
      })) {
    if (Expected<Campaign> Rehearsed = Inject(Version::Rehearsed))
      addRehearsalCoverage(Result, Plain, std::move(*Rehearsed));
    else
      Result.Notes.push_back("There is no coverage for rehearsal: " +
                             toString(Rehearsed.takeError()) + ".");
  }
  addCoverage(Result, std::move(Plain), std::move(Twins));
  return Error::success();
}

Expected<Measurement> measureProgram(const MeasureOptions &Options) {
  std::set<double> Seen;
  for (const std::string &Budget : Options.Budgets) {
    const double Share = sdcopt_runtime_v2::parseBudget(Budget.c_str());
    if (Share < 0)
      return fail("--budgets: expected " SDCOPT_BUDGET_FORMS ", not '" +
                  Budget + "'");
    if (!Seen.insert(Share).second)
      return fail("--budgets: " + Budget + " is given twice");
  }
  const std::vector<Gpu> Gpus = visibleGpus();
  if (Gpus.empty())
    return fail("no GPU was found, so nothing can be measured");
  SDC_TRY(Scratch, ScratchFolder::create());
  SDC_TRY(All, timeSeries(Options, Scratch));
  Measurement Result = compareSeries(All);
  Result.Command = Options.Command;
  Result.Device = Gpus.front().Name;
  Result.LaunchLimit = Options.LaunchLimit;
  Result.Trials = Options.Trials;
  if (Options.LaunchLimit)
    Result.Notes.push_back(
        formatv("Each process was ended after at most {0} launches.",
                Options.LaunchLimit));
  if (const int Status = All.front().Rounds.front().Status)
    Result.Notes.push_back(formatv("Every run ended with status {0}.", Status));
  if (!offers(All.front().Rounds.front(), Version::Plain))
    Result.Notes.emplace_back("There is no coverage, since no kernel that ran "
                              "has a plain version to compare with.");
  else if (Options.Trials)
    if (Error Problem = injectFaults(Options, Scratch, Result))
      Result.Notes.push_back(
          "There is no coverage: " + toString(std::move(Problem)) + ".");
  return Result;
}

} // namespace sdc
