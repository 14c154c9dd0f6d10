// Runs any program once, and times its kernels in all its processes.
#ifndef SDCOPT_MEASURE_KERNELTIMES_H
#define SDCOPT_MEASURE_KERNELTIMES_H

#include "driver/Audit.h"
#include "support/Process.h"
#include "support/VersionNames.h"

#include <array>

namespace sdc {

struct KernelTime {
  uint64_t Launches = 0;
  double Seconds = 0;
};

/// What one kernel did, by Version.
struct KernelRuns : std::array<KernelTime, std::size(VersionNames)> {
  const KernelTime &of(Version Kind) const {
    return at(static_cast<size_t>(Kind));
  }
  KernelTime total() const;
};

struct TimedRun {
  int Status = 0;
  /// Both by the name that the program knows.
  std::map<std::string, KernelRuns> Kernels;
  /// Those in the modules that sdcopt has marked.
  std::map<std::string, driver::AuditedKernel> Audited;
  /// What sdcopt's runtime printed.
  std::vector<std::string> Warnings;

  KernelTime total() const;
};

/// What the timer has left in Folder.
llvm::Expected<TimedRun> readTimes(const std::string &Folder);

/// Unless LaunchLimit is 0, each process is ended after that many launches.
/// Folder gets the timer's files.
llvm::Expected<TimedRun> timeKernels(Command What, uint64_t LaunchLimit,
                                     const std::string &Folder);

} // namespace sdc

#endif
