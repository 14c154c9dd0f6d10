// Finds the real nvcc, and asks it what it would do.
#ifndef SDCOPT_DRIVER_NVCC_H
#define SDCOPT_DRIVER_NVCC_H

#include "driver/CommandLine.h"
#include "driver/Words.h"
#include "support/Process.h"

namespace sdc::driver {

struct Nvcc {
  /// nvcc itself, or a wrapper that ends by running it.
  std::string Path;
  Captured DryRun;
};

llvm::Expected<Nvcc> findNvcc(const CommandLine &Line, const NvccWords &Words);

/// The `nvcc` in PATH may be a script that runs sdcopt. A process for which
/// this holds was started by findNvcc, and must end with ProbedStatus.
bool isProbedAsNvcc();
inline constexpr int ProbedStatus = 113;

} // namespace sdc::driver

#endif
