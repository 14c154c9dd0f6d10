// Builds the benchmarks with nvcc and under each policy, and measures them.
#ifndef SDCOPT_MEASURE_BENCH_H
#define SDCOPT_MEASURE_BENCH_H

#include "injector/Gpu.h"
#include "measure/Coverage.h"
#include "measure/Variant.h"
#include "passes/interface/Options.h"
#include "passes/interface/Report.h"

#include <functional>
#include <map>

namespace sdc {

struct BenchOptions {
  std::string Sources, Profiles, WorkFolder;
  /// The labels that the models are trained on.
  std::vector<std::string> Data;
  /// Empty for all.
  std::vector<std::string> Programs;
  /// Variants' names.
  std::vector<std::string> Policies{"none",    "severe",  "sdc",     "full",
                                    "sdc@0.5", "sdc@0.7", "sdc@0.8", "twice"};
  double Tolerance = UsualTolerance;
  /// Faults for each build, and timed rounds; 0 leaves that part out.
  uint64_t Trials = 4000;
  unsigned Rounds = 5;
  bool MeasuresEnergy = true;
  std::function<void(const std::string &)> OnProgress;
};

struct BuildResult : Variant {
  std::string Executable;
  /// The most that any of its kernels uses.
  unsigned Registers = 0;
  std::vector<FunctionReport> Functions;
  /// For one pass.
  std::optional<double> Milliseconds, Joules;
  std::map<std::string, double> KernelMilliseconds;
  std::optional<Tally> Faults;
};

struct ProgramResult {
  std::string Name, Family, Source;
  /// nvcc's first.
  std::vector<BuildResult> Builds;
};

struct BenchResults {
  /// Without one, the programs are only built.
  std::optional<Gpu> Device;
  std::vector<ProgramResult> Programs;
  /// Why some campaigns did not run; the rest of the figures still hold.
  std::string Unfinished;
};

/// The sources, labels and profiles that a run may read.
std::vector<std::string> benchInputs(const BenchOptions &Options);

/// Fails if a build's output differs in any bit from that of nvcc's.
llvm::Expected<BenchResults> runBench(const BenchOptions &Options);

} // namespace sdc

#endif
