// What protection costs and catches in one program; docs/formats.md has the
// JSON.
#ifndef SDCOPT_MEASURE_MEASUREMENT_H
#define SDCOPT_MEASURE_MEASUREMENT_H

#include "measure/Coverage.h"

namespace sdc {

inline constexpr int MeasurementVersion = 1;

/// One way to run the program: "plain", "protected", a version or a budget.
struct MeasuredRun {
  std::string Name;
  double Seconds = 0;
  /// Against the plain run.
  double Overhead = 1;
  uint64_t Launches = 0, ProtectedLaunches = 0;
  /// Of the plain run's kernel time. The second is part of the first.
  double ProtectedShare = 0, RehearsedShare = 0;
  std::optional<Coverage> Covered;
};

/// The status of a kernel that sdcopt has not compiled.
inline constexpr llvm::StringLiteral ForeignStatus = "foreign";

struct MeasuredKernel {
  std::string Name;
  /// That, or one of audit's verdicts.
  std::string Status;
  /// In the plain run.
  uint64_t Launches = 0;
  double Seconds = 0;
  /// For each run; nothing if it did not run there.
  std::vector<std::optional<double>> Overheads;
  /// The share of its launches that can be rehearsed, if that was tried.
  std::optional<double> Rehearsable;
  /// When every launch has twins; and when all that can be are rehearsed.
  std::optional<Coverage> Covered, CoveredByRehearsal;
};

struct Measurement {
  std::vector<std::string> Command;
  std::string Device;
  unsigned Rounds = 0;
  uint64_t LaunchLimit = 0, Trials = 0;
  /// How far the plain rounds lie apart, as a share; nothing from one round.
  std::optional<double> Noise;
  /// The plain one first.
  std::vector<MeasuredRun> Runs;
  /// The longest first.
  std::vector<MeasuredKernel> Kernels;
  /// By twins, of all kernels; and by rehearsal, of those that allow it.
  std::optional<Coverage> Covered, CoveredByRehearsal;
  /// By twins, of the SDCs whose error is above the usual tolerance.
  std::optional<Coverage> SevereCovered;
  /// What the figures leave out.
  std::vector<std::string> Notes;

  /// Of the plain run's kernel time.
  double foreignShare() const;
};

std::string formatMeasurementTable(const Measurement &Result);
std::string formatMeasurementJson(const Measurement &Result);

} // namespace sdc

#endif
