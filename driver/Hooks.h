// sdcopt standing in for the tools that nvcc runs.
#ifndef SDCOPT_DRIVER_HOOKS_H
#define SDCOPT_DRIVER_HOOKS_H

#include "driver/Job.h"

namespace sdc::driver {

/// Links this program into a folder under the name of each tool that the job
/// must intercept, and returns that folder.
llvm::Expected<std::string> installHooks(const Job &Work);

/// Whether nvcc started this process, called Program, as one of those tools.
bool isHook(llvm::StringRef Program);

/// Does the tool's work, and returns its exit status.
llvm::Expected<int> runHook(llvm::StringRef Program,
                            std::vector<std::string> Arguments);

} // namespace sdc::driver

#endif
