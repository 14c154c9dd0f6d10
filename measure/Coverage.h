// Coverage, as docs/measuring.md defines it, from two campaigns.
#ifndef SDCOPT_MEASURE_COVERAGE_H
#define SDCOPT_MEASURE_COVERAGE_H

#include "injector/Results.h"

namespace sdc {

/// No coverage is given from fewer SDCs than this in the plain build.
inline constexpr uint64_t LeastPlainSdcs = 30;

struct Tally {
  OutcomeCounts Outcomes;
  /// SDCs whose error exceeds the tolerance, or is unknown.
  uint64_t Severe = 0;
  uint64_t Executions = 0;

  static Tally of(const Campaign &Results, double Tolerance);
};

struct Coverage {
  double Value = 0;
  /// A 95% interval.
  double Low = 0, High = 0;
};

enum class Counting : uint8_t { AllSdcs, SevereSdcs };

std::optional<Coverage> coverageOf(const Tally &Plain, const Tally &Hardened,
                                   Counting Which);

/// detected / (detected + SDC), which papers usually report.
std::optional<double> detectionRate(const Tally &Hardened);

} // namespace sdc

#endif
