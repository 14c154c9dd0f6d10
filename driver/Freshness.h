// Shows make, ninja and ccache the files that only sdcopt's flags name, so that
// none of them keeps an object whose model has changed.
#ifndef SDCOPT_DRIVER_FRESHNESS_H
#define SDCOPT_DRIVER_FRESHNESS_H

#include "driver/CommandLine.h"
#include "driver/Plan.h"
#include "driver/Supervisor.h"
#include "driver/Words.h"

namespace sdc::driver {

/// Rules, as nvcc writes them, with Files as further prerequisites.
std::string withPrerequisites(llvm::StringRef Rules,
                              llvm::ArrayRef<std::string> Files);

llvm::Error addToDependencyFiles(const Plan &Steps,
                                 llvm::ArrayRef<std::string> Files);

/// Runs plain nvcc, and adds to what it preprocesses or lists.
llvm::Expected<int> runWithoutDeviceCode(const Command &Nvcc,
                                         const CommandLine &Line,
                                         const NvccWords &Words,
                                         const Plan &Steps, Supervisor &Watch);

/// Turns `sdcopt ccache nvcc` into `ccache sdcopt`. Returns only if that fails.
llvm::Error becomeCcache(const CommandLine &Line);

/// Changes with the file's contents.
llvm::Expected<std::string> digestOf(llvm::StringRef File);
/// Changes when the program is replaced.
std::string stampOf(llvm::StringRef Program);

} // namespace sdc::driver

#endif
