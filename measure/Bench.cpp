#include "measure/Bench.h"

#include "injector/Campaign.h"
#include "measure/Dataset.h"
#include "measure/Running.h"

#include "predictor/Model.h"
#include "support/Files.h"
#include "support/Process.h"
#include "support/Tasks.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <filesystem>

using namespace llvm;
namespace fs = std::filesystem;

namespace sdc {

/// Starting a program takes longer than its trials, so some overlap.
static constexpr unsigned CampaignsAtOnce = 6;

/// The family that is built only by name: twins are not what protects it.
static constexpr StringLiteral Tuned = "tuned";

static Expected<std::vector<ProgramResult>>
findPrograms(const BenchOptions &Options) {
  std::vector<ProgramResult> Found;
  for (const StringRef Family : {"basics", "applications", Tuned.data()}) {
    std::error_code Code;
    for (const auto &Entry :
         fs::directory_iterator(fs::path(Options.Sources) / Family.str(), Code))
      if (Entry.path().extension() == ".cu" &&
          ((Options.Programs.empty() && Family != Tuned) ||
           is_contained(Options.Programs, Entry.path().stem())))
        Found.push_back({Entry.path().stem(), Family.str(), Entry.path()});
  }
  for (const std::string &Name : Options.Programs)
    if (none_of(Found, [&](const ProgramResult &P) { return P.Name == Name; }))
      return fail(Options.Sources + " has no benchmark named '" + Name + "'");
  if (Found.empty())
    return fail(Options.Sources + ": no benchmarks found; give --checkout");
  sort(Found, [](const ProgramResult &A, const ProgramResult &B) {
    return std::tie(B.Family, A.Name) < std::tie(A.Family, B.Name);
  });
  return Found;
}

static std::string modelPath(const BenchOptions &Options,
                             const ProgramResult &Program) {
  return Options.WorkFolder + "/without-" + Program.Name + ".json";
}

static bool needsModel(const Variant &Build) {
  return Build.Hardening && usesModel(Build.Hardening->Protect);
}

/// A model must not have seen the program that it protects.
static Error trainModels(const BenchOptions &Options,
                         ArrayRef<ProgramResult> Programs) {
  SDC_TRY(Data, Dataset::load(Options.Data, {}, Options.OnProgress));
  SDC_TRY(Labelled, Data.programs());
  std::vector<Task> Tasks;
  for (const ProgramResult &Program : Programs)
    Tasks.emplace_back([&]() -> Error {
      SDC_TRY(Trained, Model::train(pool(Labelled, {Program.Name})));
      SDC_TRY(Text, Trained.serialize());
      return writeFile(modelPath(Options, Program), Text);
    });
  return runAll(Tasks);
}

static Error compile(const BenchOptions &Options, StringRef Architecture,
                     const ProgramResult &Program, BuildResult &Build) {
  const std::string Folder = Options.WorkFolder + "/" + Build.Name;
  SDC_CHECK(makeFolder(Folder));
  Build.Executable = Folder + "/" + Program.Name;
  const std::string ReportPath = Build.Executable + ".json";
  Command What{{"nvcc"}};
  if (Build.Hardening)
    What.Arguments = {sys::path::parent_path(executablePath()).str() +
                          "/sdcopt",
                      "--sdc-report=" + ReportPath, "--sdc-versions=twins"};
  if (needsModel(Build))
    What.Arguments.push_back("--sdc-model=" + modelPath(Options, Program));
  if (Build.IsProfiled)
    What.Arguments.push_back("--sdc-profile=" + Options.Profiles + "/" +
                             Program.Name + ".json");
  append_range(What.Arguments, Build.Flags);
  // Line information leaves the machine code as it is.
  append_values(
      What.Arguments,
      "-arch=" + Architecture.str() +
          (Program.Family == Tuned && Architecture == "sm_90" ? "a" : ""),
      "-O2", "-Xptxas=-v,-lineinfo", Program.Source, "-o", Build.Executable);
  SDC_TRY(Ran, capture(What));
  if (Ran.Status != 0)
    return fail("cannot build " + Program.Source + ":\n" + Ran.Errors);
  for (StringRef Rest : drop_begin(split(Ran.Errors, ": Used ")))
    if (unsigned Count = 0; !Rest.consumeInteger(10, Count))
      Build.Registers = std::max(Build.Registers, Count);
  if (!Build.Hardening)
    return Error::success();
  SDC_TRY(Text, readFile(ReportPath));
  SDC_TRY(Functions, parseReport(Text, ReportPath));
  Build.Functions = std::move(Functions);
  return Error::success();
}

static Error inject(const BenchOptions &Options, const ResultLine &Described,
                    const std::shared_ptr<std::atomic<unsigned>> &DeviceFaults,
                    BuildResult &Build) {
  CampaignPlan Plan{.Asked = {.Command = {Build.Executable},
                              .Trials = Options.Trials,
                              .OutputTypes = Described.Allocations},
                    .Folder = Build.Executable + ".campaign",
                    .DeviceFaults = DeviceFaults,
                    .OnWarning = [&](const std::string &Text) {
                      Options.OnProgress(Build.Executable + ": " + Text);
                    }};
  std::error_code Ignored;
  fs::remove_all(Plan.Folder, Ignored);
  Expected<Campaign> Results = runCampaign(Plan);
  if (!Results)
    return fail(Build.Executable + ": " + toString(Results.takeError()));
  for (const LaunchRecord &Launch : Results->Launches)
    if (!Launch.Declined.empty())
      return fail(Build.Executable + ": " + Launch.Kernel +
                  " takes no faults: " + Launch.Declined);
  Build.Faults = Tally::of(*Results);
  return Error::success();
}

static Error measure(const BenchOptions &Options, BenchResults &Results) {
  Options.OnProgress("comparing outputs");
  std::vector<ResultLine> Described(Results.Programs.size());
  std::vector<Task> Tasks;
  Tasks.reserve(Described.size());
  for (size_t Index = 0; Index < Described.size(); ++Index)
    Tasks.emplace_back([&, Index]() -> Error {
      SDC_TRY(Line, compareBuilds(Results.Programs[Index]));
      Described[Index] = Line;
      return Error::success();
    });
  SDC_CHECK(runAll(Tasks, 2));

  Tasks.clear();
  const auto DeviceFaults = std::make_shared<std::atomic<unsigned>>();
  for (size_t Index = 0; Index < Described.size(); ++Index) {
    ProgramResult &Program = Results.Programs[Index];
    if (Options.Rounds && Described[Index].Timed) {
      Options.OnProgress("timing " + Program.Name);
      SDC_CHECK(
          timeBuilds(Program, Options.Rounds,
                     Options.MeasuresEnergy ? &*Results.Device : nullptr));
    }
    for (BuildResult &Build : Program.Builds)
      if (Options.Trials && Build.takesFaults())
        Tasks.emplace_back([&, Index] {
          return inject(Options, Described[Index], DeviceFaults, Build);
        });
  }
  if (Tasks.empty())
    return Error::success();
  if (Results.Device->Architecture != "sm_90") {
    Options.OnProgress(
        "coverage is not measured: faults can be injected only on sm_90");
    return Error::success();
  }
  Options.OnProgress(formatv("running {0} campaigns", Tasks.size()));
  if (Error Failure = runAll(Tasks, CampaignsAtOnce))
    Results.Unfinished = toString(std::move(Failure));
  return Error::success();
}

std::vector<std::string> benchInputs(const BenchOptions &Options) {
  std::vector<std::string> Files;
  const auto Add = [&](const std::string &Folder,
                       std::initializer_list<StringRef> Extensions) {
    std::error_code Code;
    for (fs::recursive_directory_iterator Entry(Folder, Code), End;
         !Code && Entry != End; Entry.increment(Code))
      if (is_contained(Extensions, Entry->path().extension().string()))
        Files.push_back(Entry->path());
  };
  Add(Options.Sources, {".cu", ".h"});
  for (const std::string &Folder : Options.Data)
    Add(Folder, {".csv", ".ptx"});
  Add(Options.Profiles, {".json"});
  return Files;
}

Expected<BenchResults> runBench(const BenchOptions &Options) {
  std::vector<Variant> Variants(1);
  for (const std::string &Name : Options.Policies) {
    SDC_TRY(Parsed, Variant::parse(Name, Options.Tolerance));
    if (none_of(Variants, [&](const Variant &V) { return V.Name == Name; }))
      Variants.push_back(Parsed);
  }
  SDC_TRY(Programs, findPrograms(Options));
  BenchResults Results{std::nullopt, std::move(Programs)};
  if (const std::vector<Gpu> Gpus = visibleGpus(); !Gpus.empty())
    Results.Device = Gpus.front();
  SDC_CHECK(makeFolder(Options.WorkFolder));
  if (any_of(Variants, needsModel))
    SDC_CHECK(trainModels(Options, Results.Programs));

  const std::string Architecture =
      Results.Device ? Results.Device->Architecture : "sm_90";
  std::vector<Task> Tasks;
  for (ProgramResult &Program : Results.Programs) {
    for (const Variant &How : Variants)
      Program.Builds.push_back({How});
    for (BuildResult &Build : Program.Builds)
      Tasks.emplace_back(
          [&] { return compile(Options, Architecture, Program, Build); });
  }
  Options.OnProgress(
      formatv("making {0} builds for {1}", Tasks.size(), Architecture));
  SDC_CHECK(runAll(Tasks));
  if (Results.Device)
    SDC_CHECK(measure(Options, Results));
  return Results;
}

} // namespace sdc
