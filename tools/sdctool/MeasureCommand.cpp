// measure: what protection costs and catches in any program.
#include "measure/Measuring.h"
#include "report/Page.h"
#include "support/Files.h"
#include "tools/sdctool/Commands.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace sdc {

namespace {
struct MeasureArguments {
  MeasureOptions Options;
  std::vector<std::string> Outputs;
};
} // namespace

static Error save(const Measurement &Result, StringRef Path) {
  const std::string Text = formatMeasurementJson(Result);
  if (!Path.ends_with_insensitive(".html"))
    return writeFile(Path, Text);
  report::Inputs Read;
  SDC_CHECK(report::readMeasurement(Text, join(Result.Command, " "), Read));
  return writeFile(Path, report::formatPage(Read, {}));
}

static Error measure(MeasureArguments &A) {
  erase(A.Options.Budgets, "none");
  SDC_CHECK(refuseOverwrite(A.Outputs, filesNamedBy(A.Options.Command)));
  // Found afterwards, this would waste all the runs.
  for (const StringRef Output : A.Outputs)
    if (const StringRef Folder = sys::path::parent_path(Output);
        !Folder.empty() && !sys::fs::is_directory(Folder))
      return fail(Output + ": cannot write: there is no folder " + Folder);
  A.Options.OnProgress = [](const std::string &Text) {
    errs() << "sdctool: " + Text + "\n";
  };
  SDC_TRY(Result, measureProgram(A.Options));
  if (!is_contained(A.Outputs, "-"))
    outs() << formatMeasurementTable(Result);
  for (const std::string &Output : A.Outputs)
    SDC_CHECK(save(Result, Output));
  return Error::success();
}

Subcommand addMeasure(CLI::App &App) {
  auto A = std::make_shared<MeasureArguments>();
  MeasureOptions &O = A->Options;
  CLI::App &C = *App.add_subcommand(
      "measure", "Measure what protection costs and catches in a program");
  C.add_option("-o,--output", A->Outputs,
               "Also write JSON; or, ending in .html, a page. May be repeated")
      ->allow_extra_args(false);
  C.add_option("--trials", O.Trials,
               "Faults in the plain kernels, and as many in the protected ones "
               "(default: 1000)")
      ->check(CLI::Range(uint64_t{0}, MostTrials));
  C.add_option("--launches", O.SampledLaunches,
               "About how many launches take those faults (default: 24)")
      ->check(CLI::Range(uint64_t{1}, uint64_t{1} << 50));
  C.add_option("--budgets", O.Budgets, "The budgets to run with, or none")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->capture_default_str();
  C.add_flag("!--no-versions", O.EachVersion,
             "Do not measure each version on its own");
  C.add_option("--rounds", O.Rounds, "Runs of each kind (default: 3)")
      ->check(CLI::Range(1, 100));
  C.add_option("--stop-after", O.LaunchLimit,
               "End each process after this many launches")
      ->check(CLI::Range(uint64_t{1}, uint64_t{1} << 50));
  C.add_option("program", O.Command, "After --, the program and its arguments")
      ->required();
  return {&C, [A] { return measure(*A); }};
}

} // namespace sdc
