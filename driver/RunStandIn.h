// sdcopt-ptxas, when it is run by one of its names in a run's folder. It then
// builds a kernel's versions, and leaves plain what it cannot harden.
#ifndef SDCOPT_DRIVER_RUNSTANDIN_H
#define SDCOPT_DRIVER_RUNSTANDIN_H

#include "support/Error.h"

#include "llvm/ADT/ArrayRef.h"

namespace sdc::driver {

bool isRunStandIn(llvm::StringRef Program);

/// Returns the exit status.
llvm::Expected<int> standInForRun(llvm::StringRef Program,
                                  llvm::ArrayRef<std::string> Arguments);

} // namespace sdc::driver

#endif
