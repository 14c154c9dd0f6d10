// Hardens one of a job's PTX files.
#ifndef SDCOPT_DRIVER_MODULE_H
#define SDCOPT_DRIVER_MODULE_H

#include "driver/Job.h"

namespace sdc::driver {

struct ModuleFiles {
  /// The user's file, and the virtual architecture if cicc compiled it.
  std::string Source, Target;
  std::string Plain, Hardened;
};

/// Writes Files.Hardened and returns 0, or returns the status with which the
/// build should fail. Either way the job records the outcome.
llvm::Expected<int> hardenModule(const Job &Work, const ModuleFiles &Files,
                                 const Assembly &How);

} // namespace sdc::driver

#endif
