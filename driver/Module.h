// Hardens one of a job's PTX files.
#ifndef SDCOPT_DRIVER_MODULE_H
#define SDCOPT_DRIVER_MODULE_H

#include "driver/Job.h"
#include "runtime/Text.h"

namespace sdc::driver {

struct ModuleFiles {
  /// The user's file, and the virtual architecture if cicc compiled it.
  std::string Source, Target;
  std::string Plain, Hardened;
};

struct HardenedModule {
  /// 0, or the status with which the build should fail.
  int Status = 0;
  std::vector<KernelFacts> Kernels;
};

/// Writes Files.Hardened, unless it fails. Either way the job records the
/// outcome.
llvm::Expected<HardenedModule>
hardenModule(const Job &Work, const ModuleFiles &Files, const Assembly &How);

} // namespace sdc::driver

#endif
