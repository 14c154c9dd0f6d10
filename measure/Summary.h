// The figures that a benchmark run comes to, as a table and as JSON.
#ifndef SDCOPT_MEASURE_SUMMARY_H
#define SDCOPT_MEASURE_SUMMARY_H

#include "measure/Bench.h"

namespace sdc {

inline constexpr int BenchVersion = 1;

/// One build against nvcc's, or the same over several programs.
struct Figures {
  std::optional<double> Overhead, Energy, DetectionRate, CrashShare;
  std::optional<Coverage> All, Severe;
  /// The build report's, with kernels weighed as in nvcc's measured build.
  std::optional<double> PredictedOverhead, PredictedCoverage;
};

Figures figuresOf(const ProgramResult &Program, size_t Build);

struct SuiteFigures {
  /// The geometric mean of overheads, and the plain mean of the rest.
  Figures Mean;
  std::string Slowest, LeastCovered;
};

/// An empty Family stands for all programs.
SuiteFigures summarise(llvm::ArrayRef<ProgramResult> Programs, size_t Build,
                       llvm::StringRef Family);

std::string formatBenchTable(const BenchResults &Results);
std::string formatBenchJson(const BenchResults &Results,
                            const BenchOptions &Options);

} // namespace sdc

#endif
