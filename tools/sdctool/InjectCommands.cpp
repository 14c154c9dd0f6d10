// inject, merge and profile.
#include "injector/Campaign.h"
#include "injector/Gpu.h"
#include "injector/Profiling.h"
#include "injector/Ranks.h"
#include "measure/Comparability.h"
#include "support/Files.h"
#include "support/Process.h"
#include "tools/sdctool/Commands.h"
#include "tools/sdctool/DefectCommand.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <chrono>

using namespace llvm;
using Clock = std::chrono::steady_clock;

namespace sdc {

static void printOutcomes(const OutcomeCounts &Counts, StringRef Name) {
  outs() << formatv("{0,8}", Counts.injected());
  for (const uint64_t Count : ArrayRef(Counts.Counts).take_front(UsualOutcomes))
    outs() << formatv("{0,10:P1}",
                      Count / std::max<double>(Counts.injected(), 1));
  outs() << "  " << Name << '\n';
}

static void printSummary(const Campaign &Results) {
  std::map<std::string, OutcomeCounts> ByKernel;
  OutcomeCounts All;
  for (const Trial &Row : Results.Trials) {
    ByKernel[Row.Kernel].add(Row);
    All.add(Row);
  }
  outs() << "  trials";
  for (const StringRef Name : ArrayRef(OutcomeNames).take_front(UsualOutcomes))
    outs() << formatv("{0,10}", Name);
  outs() << "  kernel\n";
  for (const auto &[Kernel, Counts] : ByKernel)
    printOutcomes(Counts, demangle(Kernel));
  printOutcomes(All, "all");

  double Untargeted = 0;
  size_t Declined = 0;
  std::map<std::string, unsigned> Notes;
  for (const LaunchRecord &Launch : Results.Launches) {
    Declined += !Launch.Declined.empty();
    if (Launch.Declined.empty())
      Untargeted += Launch.Untargeted * Launch.StandsFor;
    else
      ++Notes["declined " + demangle(Launch.Kernel) + ": " + Launch.Declined];
    if (Launch.NoisyAllocations)
      ++Notes["fault-free runs of " + demangle(Launch.Kernel) +
              " differ; errors of that size, and all in such memory of no "
              "floating-point type, do not count as SDC"];
  }
  for (const auto &[Note, Launches] : Notes)
    outs() << formatv("{0} ({1} of {2} launches)\n", Note, Launches,
                      Results.Launches.size());
  if (const std::string Sample = describeSample(Results); !Sample.empty())
    outs() << Sample << '\n';
  if (All[Outcome::Repaired])
    outs() << formatv("the other {0} trials were detected and repaired, and "
                      "ended with the right bits\n",
                      All[Outcome::Repaired]);
  if (All[Outcome::Unreached])
    outs()
        << All[Outcome::Unreached]
        << " more trials never reached their instruction, whose thread waits "
           "for others\n";
  outs() << formatv(
      "{0:P2} of executions could not be targeted{1}; {2:F0} trials a "
      "second on {3}\n",
      Untargeted / (Untargeted + Results.executions().total()),
      Declined ? formatv(", leaving out the {0} of {1} launches that were "
                         "declined, as 'all' does",
                         Declined, Results.Launches.size())
                     .str()
               : "",
      Results.Trials.size() / std::max(Results.Seconds, 1e-9), Results.Device);
}

/// On a terminal one line is rewritten; in a log, lines come seldom.
static auto progressPrinter() {
  using namespace std::chrono_literals;
  return [Start = Clock::time_point(), Next = Clock::now() + 900ms,
          Stage = StringRef(), First = uint64_t{0}](
             StringRef What, uint64_t Finished, uint64_t Total) mutable {
    const Clock::time_point Now = Clock::now();
    const bool Terminal = errs().is_displayed();
    // The pace counts from the first that has finished.
    if (std::exchange(Stage, What) != What || !First || Finished < First) {
      Start = Now;
      First = Finished;
    }
    const bool IsDone = Total && Finished >= Total;
    if (Terminal && IsDone)
      errs() << "\r\033[K";
    if (IsDone || Now < Next)
      return;
    Next = Now + (Terminal ? 200ms : 5000ms);
    errs() << Finished << (Total ? " of " + utostr(Total) : "") << ' ' << What;
    if (Total && Finished > First)
      errs() << formatv(", {0:F0} s left",
                        std::chrono::duration<double>(Now - Start).count() *
                            (Total - Finished) / (Finished - First));
    errs() << (Terminal ? "\033[K\r" : "\n");
  };
}

static CLI::Option *addLaunches(CLI::App &Command, Settings &Asked,
                                uint64_t Default) {
  Asked.Launches = Default;
  return Command
      .add_option("--launches", Asked.Launches,
                  "Take a sample of about this many launches, or all")
      ->capture_default_str()
      ->transform(
          CLI::Transformer({{"all", "0"}}, CLI::ignore_case).description(""))
      ->check(CLI::Range(uint64_t{0}, uint64_t{1} << 50).description(""));
}

static CLI::Option *addStopAfter(CLI::App &Command, Settings &Asked) {
  return Command
      .add_option("--stop-after", Asked.LaunchLimit,
                  "End the program after this many launches")
      ->check(CLI::Range(uint64_t{1}, uint64_t{1} << 50));
}

static void addStallAfter(CLI::App &Command, CampaignPlan &Plan) {
  Command
      .add_option("--stall-after", Plan.StallAfter,
                  "Give up on a launch whose first guarded run takes this long")
      ->type_name("SECONDS")
      ->capture_default_str()
      ->check(CLI::Range(1.0, 1e6).description(""));
}

static Error chooseShard(CampaignPlan &Plan, StringRef Given) {
  if (Given.empty()) {
    SDC_TRY(Who, rankFrom(getenv));
    Plan.Part = Who.Part;
    if (Who.Part.Count > 1)
      Plan.Environment["CUDA_VISIBLE_DEVICES"] =
          deviceFor(Who, getenv, visibleGpus().size());
  } else if (Given.split('/').first.getAsInteger(10, Plan.Part.Index) ||
             Given.split('/').second.getAsInteger(10, Plan.Part.Count) ||
             Plan.Part.Index >= Plan.Part.Count) {
    return fail("--shard: expected INDEX/COUNT, such as 0/4, not '" + Given +
                "'");
  }
  if (Plan.Part.Count > 1)
    Plan.Folder += "/shard-" + utostr(Plan.Part.Index);
  return Error::success();
}

std::vector<std::string> filesNamedBy(ArrayRef<std::string> Words) {
  std::vector<std::string> Files{findProgram(Words.front()).value_or("")};
  for (const StringRef Word : Words)
    append_values(Files, Word.str(), Word.split('=').second.str());
  return Files;
}

Subcommand addInject(CLI::App &App) {
  struct Arguments {
    CampaignPlan Plan;
    std::string Shard;
    DefectPlan Defects;
  };
  auto A = std::make_shared<Arguments>();
  Settings &Asked = A->Plan.Asked;
  CLI::App &C = *App.add_subcommand("inject", "Run a fault-injection campaign");
  C.add_option("-o,--output", A->Plan.Folder, "The folder for its results");
  C.add_option("--trials", Asked.Trials, "How many faults (default: 1000)")
      ->check(CLI::Range(uint64_t{1}, MostTrials));
  C.add_option("--seed", Asked.Seed, "Chooses the faults (default: 1)");
  C.add_option("--kernel", Asked.Kernels,
               "Only kernels whose demangled name matches")
      ->type_name("REGEX");
  C.add_option("--share", Asked.Share,
               "Only this share of the instructions, chosen by the seed")
      ->check(CLI::Range(1e-6, 1.0));
  C.add_option("--fault", Asked.Model, "The fault model (default: bit)")
      ->type_name("")
      ->transform(oneOf(FaultModelNames));
  C.add_option("--output-type", Asked.OutputTypes,
               "The element type of each allocation in turn; the last repeats")
      ->type_name("")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(oneOf(ElementTypeNames));
  C.add_option("--level", Asked.Where,
               "Plant faults in the machine code (default), or in the PTX")
      ->type_name("")
      ->transform(oneOf(LevelNames));
  C.add_option("--kernel-version", Asked.Kind,
               "Which version of a hardened kernel runs (default: twin)")
      ->type_name("")
      ->transform(oneOf(VersionNames));
  CLI::Option *Whole =
      C.add_flag("--whole-program", Asked.WholeProgram,
                 "Judge the program's output, not the kernel's memory");
  addLaunches(C, Asked, 100)->excludes(Whole);
  C.add_flag("--whole-grid", Asked.WholeGrid,
             "Replay every block for each fault, however large the launch");
  C.add_option(
       "--check", Asked.Check,
       "A shell command that reads that output, and fails if it is wrong")
      ->type_name("COMMAND")
      ->needs(Whole);
  C.add_option("--shard", A->Shard,
               "Run one share (default: the MPI or Slurm rank's)")
      ->type_name("INDEX/COUNT");
  addStopAfter(C, Asked)->excludes(Whole);
  addStallAfter(C, A->Plan);
  addDefectOptions(C, A->Defects);
  C.add_option("program", Asked.Command,
               "After --, the program and its arguments")
      ->required();
  return {&C, [A, &C]() -> Error {
            CampaignPlan &Plan = A->Plan;
            Plan.OnProgress = progressPrinter();
            Plan.OnWarning = printWarning;
            SDC_CHECK(refuseMixedOptions(C, Plan.Asked));
            if (Plan.Asked.Model == FaultModel::Defect)
              return injectDefects(C, Plan, A->Defects);
            if (std::string Problem;
                !Plan.Asked.Kernels.empty() &&
                !Regex(Plan.Asked.Kernels).isValid(Problem))
              return fail("--kernel: not a regular expression: " + Problem);

            SDC_CHECK(chooseShard(Plan, A->Shard));
            SDC_CHECK(refuseOverwrite(Plan.outputs(),
                                      filesNamedBy(Plan.Asked.Command)));
            if (Plan.Asked.WholeProgram) {
              Plan.Asked.Launches = 0;
              Plan.Asked.WholeGrid = true;
            }
            Plan.KeepsEarlierWay =
                !C.count("--launches") && !C.count("--whole-grid");
            SDC_TRY(Results, runCampaign(Plan));
            if (Plan.Asked.WholeProgram) {
              SDC_TRY(Replayed, loadCampaign(replayFolder(Plan.Folder)));
              outs() << "At the end of the kernel:\n";
              printSummary(Replayed);
              outs() << "\nAt the end of the program:\n";
            }
            printSummary(Results);
            return Error::success();
          }};
}

Subcommand addProfile(CLI::App &App) {
  auto Plan = std::make_shared<CampaignPlan>();
  auto Output = std::make_shared<std::string>();
  CLI::App &C = *App.add_subcommand(
      "profile", "Measure execution counts and value magnitudes");
  C.add_option("-o,--output", *Output, "The profile's file")->required();
  addLaunches(C, Plan->Asked, 24);
  addStopAfter(C, Plan->Asked);
  addStallAfter(C, *Plan);
  C.add_option("program", Plan->Asked.Command,
               "After --, the program and its arguments")
      ->required();
  return {&C, [=]() -> Error {
            SDC_CHECK(
                refuseOverwrite({*Output}, filesNamedBy(Plan->Asked.Command)));
            Plan->OnProgress = progressPrinter();
            Plan->OnWarning = printWarning;
            SDC_TRY(Measured, runProfiled(*Plan));
            SDC_CHECK(writeFile(*Output, Measured.format()));
            outs() << formatv("{0} of {1} functions ran\n",
                              count_if(Measured.Functions,
                                       [](const auto &F) {
                                         return !F.second.Instructions.empty();
                                       }),
                              Measured.Functions.size());
            return Error::success();
          }};
}

Subcommand addMerge(CLI::App &App) {
  auto Shards = std::make_shared<std::vector<std::string>>();
  auto Folder = std::make_shared<std::string>();
  CLI::App &C = *App.add_subcommand("merge", "Join a campaign's shards");
  C.add_option("shards", *Shards, "Their folders, or the folder above them")
      ->required();
  C.add_option("-o,--output", *Folder, "The folder for the whole")->required();
  return {&C, [=]() -> Error {
            SDC_TRY(Merged, mergeCampaigns(*Shards, *Folder));
            printSummary(Merged);
            return Error::success();
          }};
}

} // namespace sdc
