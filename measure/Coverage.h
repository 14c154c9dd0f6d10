// Coverage, as docs/measuring.md defines it, from two campaigns.
#ifndef SDCOPT_MEASURE_COVERAGE_H
#define SDCOPT_MEASURE_COVERAGE_H

#include "injector/Results.h"
#include "support/Json.h"

#include <map>

namespace sdc {

/// No coverage is given from fewer SDCs than this in the plain build.
inline constexpr uint64_t LeastPlainSdcs = 30;

struct Tally {
  OutcomeCounts Outcomes;
  /// Of each SDC; infinite where it is unknown.
  std::vector<double> Errors;
  std::map<std::string, uint64_t> SdcsByKernel;
  uint64_t Executions = 0;

  /// Of the kernel with that mangled name; or of all, if it is empty.
  static Tally of(const Campaign &Results, llvm::StringRef Kernel = "");
  uint64_t severe(double Tolerance) const;
};

struct Coverage {
  double Value = 0;
  /// A 95% interval.
  double Low = 0, High = 0;
};

/// Of the SDCs above Tolerance; without one, of all.
std::optional<Coverage> coverageOf(const Tally &Plain, const Tally &Hardened,
                                   std::optional<double> Tolerance = {});

/// detected / (detected + SDC), which papers usually report.
std::optional<double> detectionRate(const Tally &Hardened);

struct CoverageRow {
  /// Mangled; empty for all together.
  std::string Kernel;
  std::optional<Coverage> All, Severe;
  std::optional<double> DetectionRate;
};

/// For each kernel that took faults, and last for all.
std::vector<CoverageRow> coverageByKernel(const Campaign &Plain,
                                          const Campaign &Hardened,
                                          double Tolerance);

inline std::optional<double> valueOf(const std::optional<Coverage> &C) {
  return C ? std::optional(C->Value) : std::nullopt;
}

Json jsonOf(const std::optional<Coverage> &C);

/// For tables: "94.2%" or "-", and "(93.8-94.5)" or nothing.
std::string formatShare(std::optional<double> Share);
std::string formatInterval(const std::optional<Coverage> &C);

} // namespace sdc

#endif
