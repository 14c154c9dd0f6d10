// What a page is made from, and how each kind of input is recognised and read.
#ifndef SDCOPT_REPORT_INPUTS_H
#define SDCOPT_REPORT_INPUTS_H

#include "injector/Results.h"
#include "measure/Measurement.h"
#include "passes/interface/Report.h"

namespace sdc::report {

struct BuildInput {
  std::string Path;
  std::vector<FunctionReport> Functions;
};

struct CampaignInput {
  std::string Path;
  Campaign Results;
};

/// One way to build, against nvcc's.
struct BuildFigures {
  std::string Name;
  std::optional<double> Overhead, Energy, DetectionRate;
  std::optional<Coverage> All, Severe;
};

/// The figures of one program, or their means over a family of programs.
struct Comparison {
  std::string Name;
  size_t Programs = 1;
  std::vector<BuildFigures> Builds;
};

struct BenchInput {
  /// Device is empty if there was none.
  std::string Path, Device, Unfinished;
  double Tolerance = 0;
  std::vector<Comparison> Programs, Means;
};

/// The family that all programs belong to.
inline constexpr llvm::StringLiteral WholeSuite = "suite";

/// One line of a hardened program's log. What it left null is empty.
struct LogRecord {
  std::string Time, Host, GpuName, Uuid, Pci, Kernel, Source;
  uint64_t Process = 0, Device = 0, Count = 0;
  std::optional<uint64_t> Rank, Line, Sm;
  /// The other suspect, where a rehearsal has had no vote.
  std::optional<uint64_t> OtherSm;
  /// As JSON.
  std::string Block;
  bool IsDetection = false, IsSelfTest = false;
};

/// What a log's summaries say of one kernel or graph, over all processes.
struct LoggedKernel {
  uint64_t Launches = 0, Protected = 0;
  double Microseconds = 0, ProtectedMicroseconds = 0;
};

struct MeasureInput {
  std::string Path;
  Measurement Result;
};

struct Inputs {
  std::vector<BuildInput> Builds;
  std::vector<CampaignInput> Campaigns;
  std::vector<BenchInput> Benches;
  std::vector<MeasureInput> Measures;
  /// Of all logs together.
  std::vector<LogRecord> Records;
  std::map<std::string, LoggedKernel> Launched;
  /// About what was read only in part.
  std::vector<std::string> Warnings;
};

/// Text is the JSON of `sdctool measure`.
llvm::Error readMeasurement(llvm::StringRef Text, const std::string &Path,
                            Inputs &Into);

/// Recognises each path by what it holds. One that is given twice counts once.
llvm::Expected<Inputs> readInputs(llvm::ArrayRef<std::string> Paths);

} // namespace sdc::report

#endif
