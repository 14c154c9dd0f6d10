// Measures one hardened program, by running it with each version and budget.
#ifndef SDCOPT_MEASURE_MEASURING_H
#define SDCOPT_MEASURE_MEASURING_H

#include "measure/KernelTimes.h"
#include "measure/Measurement.h"

#include <functional>

namespace sdc {

struct MeasureOptions {
  std::vector<std::string> Command;
  std::vector<std::string> Budgets{"2%", "5%", "20%"};
  /// Time each version of the twins on its own too, if there are several.
  bool EachVersion = true;
  unsigned Rounds = 3;
  uint64_t Trials = 1000, LaunchLimit = 0, SampledLaunches = 24;
  std::function<void(const std::string &)> OnProgress =
      [](const std::string &) {};
};

/// The rounds of one way to run.
struct Series {
  std::string Name;
  std::map<std::string, std::string> Environment;
  std::vector<TimedRun> Rounds;
};

/// Takes each series' median round. The first series is the plain one.
Measurement compareSeries(llvm::ArrayRef<Series> All);

/// For the kernels whose launches were all rehearsed. It comes before the next.
void addRehearsalCoverage(Measurement &Result, Campaign Plain,
                          Campaign Rehearsed);
/// Adds what two campaigns say, on the plain versions and on the twins.
void addCoverage(Measurement &Result, Campaign Plain, Campaign Protected);

llvm::Expected<Measurement> measureProgram(const MeasureOptions &Options);

} // namespace sdc

#endif
