#include "measure/Summary.h"
#include "support/Files.h"
#include "tools/sdctool/Commands.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace sdc {

/// From build/bin, the checkout that we were built in.
static std::string checkout() {
  return sys::path::parent_path(executablePath()).str() + "/../..";
}

Subcommand addBench(CLI::App &App) {
  struct Arguments {
    BenchOptions Options;
    std::string Root = checkout(), Output;
  };
  auto A = std::make_shared<Arguments>();
  BenchOptions &O = A->Options;
  CLI::App &C = *App.add_subcommand(
      "bench", "Measure the benchmarks' time and coverage under each policy");
  C.add_option("programs", O.Programs, "Only these (default: all)");
  C.add_option("-o,--output", A->Output, "Also write the figures as JSON");
  C.add_option("--policy", O.Policies,
               "The builds to measure: `twice`, or "
               "POLICY[@COVERAGE][:profile][:FLAG=VALUE]...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->capture_default_str();
  C.add_flag("--energy,!--no-energy", O.MeasuresEnergy,
             "Measure energy, for a second each (default), or not");
  C.add_option("--trials", O.Trials, "Faults for each build (default: 4000)")
      ->check(CLI::Range(uint64_t{0}, MostTrials));
  C.add_option("--rounds", O.Rounds, "Timed rounds (default: 5)")
      ->check(CLI::Range(0, 1000));
  C.add_option("--tolerance", O.Tolerance,
               "Above this, an SDC is severe (default: 0.01)")
      ->check(CLI::NonNegativeNumber);
  C.add_option("--checkout", A->Root,
               "The folder with benchmarks/ and models/");
  C.add_option("--keep", O.WorkFolder,
               "Keep the builds and campaigns in this folder");
  return {&C, [A]() -> Error {
            BenchOptions &Options = A->Options;
            SDC_TRY(Scratch, ScratchFolder::create());
            if (Options.WorkFolder.empty())
              Options.WorkFolder = Scratch.path();
            Options.Sources = A->Root + "/benchmarks";
            Options.Data = {A->Root + "/models/data"};
            if (const std::string Outside = A->Root + "/models/outside";
                sys::fs::exists(Outside))
              Options.Data.push_back(Outside);
            Options.Profiles = A->Root + "/models/profiles";
            Options.OnProgress = [](const std::string &Text) {
              errs() << "sdctool: " + Text + "\n";
            };
            SDC_CHECK(refuseOverwrite({A->Output}, benchInputs(Options)));
            SDC_TRY(Results, runBench(Options));
            outs() << formatBenchTable(Results);
            if (!A->Output.empty())
              SDC_CHECK(
                  writeFile(A->Output, formatBenchJson(Results, Options)));
            return Results.Unfinished.empty() ? Error::success()
                                              : fail(Results.Unfinished);
          }};
}

} // namespace sdc
