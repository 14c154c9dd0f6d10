#include "driver/Compile.h"

#include "driver/Freshness.h"
#include "driver/GraphCalls.h"
#include "driver/HookedNvcc.h"
#include "driver/LinkTime.h"
#include "driver/Module.h"
#include "driver/Nvcc.h"
#include "driver/ReportFiles.h"
#include "driver/Supervisor.h"
#include "driver/Unseen.h"
#include "passes/Harden.h"
#include "support/Files.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace sdc::driver {

static bool onlyPretends(const NvccWords &Words) {
  return Words.has({"dryrun", "clean", "clean-targets"});
}

// Found only afterwards, these would leave outputs that make takes for done.
static Error checkReport(const CommandLine &Line, const Plan &Steps) {
  std::vector<std::string> Inputs = Line.FilesRead;
  append_range(Inputs, Steps.sources());
  SDC_CHECK(refuseOverwrite({Line.Options.ReportPath}, Inputs));
  return checkReportPath(Line.Options.ReportPath);
}

static Expected<int> hardenPtxInputs(const Job &Work) {
  for (const std::string &Input : Work.Steps.ptxInputs()) {
    const std::string Copy = *Work.copyOf(Input);
    SDC_CHECK(makeFolder(sys::path::parent_path(Copy)));
    SDC_TRY(Done, hardenModule(Work, {Input, "", Input, Copy},
                               Work.Steps.assemblyOfFile(Input)));
    if (Done.Status)
      return Done.Status;
  }
  return 0;
}

static void tellOnce(ArrayRef<Outcome> Outcomes, Diagnose Tell) {
  StringSet<> Told;
  for (const Outcome &Done : Outcomes) {
    for (const std::string &Warning : Done.Warnings)
      if (Told.insert(Warning).second)
        Tell(Severity::Warning, Warning);
    if (!Done.Error.empty() && Told.insert(Done.Error).second)
      Tell(Severity::Error, Done.Error);
  }
}

static Error finish(const Job &Work, ArrayRef<Outcome> Outcomes,
                    Diagnose Tell) {
  const size_t Planned = Work.Steps.count("cicc") +
                         Work.Steps.ptxInputs().size() +
                         linksToHarden(Work.Steps, Work.Options);
  if (Outcomes.size() < Planned)
    return fail("nvcc did not pass all its device code through sdcopt, so "
                "its output is NOT protected; name the toolkit's own nvcc, as "
                "in `sdcopt /path/to/nvcc ...`");
  std::vector<FunctionReport> Functions;
  for (const Outcome &Done : Outcomes)
    for (const std::string Object = Work.Steps.objectOf(Done.Source);
         const FunctionReport &F : Done.Functions)
      Functions.emplace_back(F).Object = Object;
  if (const auto Unmatched = warnOfUnmatchedInclude(Work.Options, Functions))
    Tell(Severity::Warning, *Unmatched);
  return saveReport(Work.Options.ReportPath, Functions);
}

static void addFlagsForGraphs(Command &Nvcc, const CommandLine &Line,
                              const NvccWords &Words, const Plan &Steps) {
  // CMake copies the link line that it is shown.
  if (Line.Options.Protect != Policy::None &&
      !Words.has({"v", "verbose", "dryrun"}))
    append_range(Nvcc.Arguments, flagsForGraphs(Steps));
}

static Expected<int> runHooked(const CommandLine &Line, const NvccWords &Words,
                               const Nvcc &Compiler, Supervisor &Watch,
                               Diagnose Tell) {
  SDC_TRY(Scratch, ScratchFolder::create());
  SDC_TRY(Work,
          Job::create(Scratch.path(), Line.OwnFlags, Compiler.DryRun.Errors));
  SDC_TRY(Run, hookedNvcc(Work, Compiler.Path,
                          !Words.has({"noprof", "dont-use-profile"})));
  append_range(Run.Arguments, Line.NvccArguments);
  addFlagsForGraphs(Run, Line, Words, Work.Steps);

  SDC_TRY(Status, hardenPtxInputs(Work));
  if (!Status) {
    Supervisor::LineFilter Filter;
    if (Words.has({"v", "verbose", "dryrun"}))
      Filter = VerboseFilter(Work);
    SDC_CHECK(Watch.run(Run, Filter).moveInto(Status));
  }
  if (Watch.wasInterrupted())
    return Status;

  SDC_TRY(Outcomes, Work.outcomes());
  tellOnce(Outcomes, Tell);
  if (Status || onlyPretends(Words))
    return Status;
  SDC_CHECK(finish(Work, Outcomes, Tell));
  SDC_CHECK(addToDependencyFiles(Work.Steps, Line.FilesRead));
  return 0;
}

// nvcc explains a bad command line itself, and CMake reads what it prints then.
static Expected<int> runRejected(const Command &Plain, Supervisor &Watch) {
  SDC_TRY(Status, Watch.run(Plain, nullptr));
  if (Status)
    return Status;
  return fail(Plain.Arguments.front() +
              " fails with --dryrun, so its output is NOT protected");
}

Expected<int> compile(const CommandLine &Line, Diagnose Tell) {
  if (isProbedAsNvcc())
    return ProbedStatus;
  // A hit in the cache would not write the report.
  if (!Line.Ccache.empty() && Line.Options.ReportPath.empty())
    return becomeCcache(Line);
  SDC_CHECK(validate(Line.Options));
  const NvccWords Words(Line.NvccArguments);
  Supervisor Watch;
  SDC_TRY(Compiler, findNvcc(Line, Words));
  Command Plain{{Compiler.Path}};
  append_range(Plain.Arguments, Line.NvccArguments);
  if (Compiler.DryRun.Status)
    return runRejected(Plain, Watch);

  const Plan Steps = Plan::parse(Compiler.DryRun.Errors);
  Watch.guardOutputs(Steps.outputs());
  if (Line.Options.Protect != Policy::None) {
    SDC_CHECK(refuseUnseenCode(Steps, Words));
    for (const std::string &Warning : warnOfUnseenCode(Steps))
      Tell(Severity::Warning, Warning);
  }
  if (!Steps.count("cicc") && Steps.ptxInputs().empty() &&
      !linksToHarden(Steps, Line.Options)) {
    addFlagsForGraphs(Plain, Line, Words, Steps);
    return onlyPretends(Words)
               ? Watch.run(Plain, nullptr)
               : runWithoutDeviceCode(Plain, Line, Words, Steps, Watch);
  }
  SDC_CHECK(checkReport(Line, Steps));
  return runHooked(Line, Words, Compiler, Watch, Tell);
}

} // namespace sdc::driver
