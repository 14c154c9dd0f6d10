// The variables under which a program's compilers harden what they make, and
// keep it apart from plain code.
#ifndef SDCOPT_DRIVER_RUNENVIRONMENT_H
#define SDCOPT_DRIVER_RUNENVIRONMENT_H

#include "support/Error.h"

#include "llvm/ADT/ArrayRef.h"

#include <map>
#include <string>
#include <vector>

namespace sdc::driver {

/// Where the Python that Command may run finds its packages.
std::vector<std::string> packageFolders(llvm::ArrayRef<std::string> Command);

/// To be set on top of this process's, which may be those of another run.
/// Flags are sdcopt-ptxas's, and Library is the one to load.
llvm::Expected<std::map<std::string, std::string>>
runEnvironment(llvm::ArrayRef<std::string> Flags,
               llvm::ArrayRef<std::string> PackageFolders,
               const std::string &Library);

} // namespace sdc::driver

#endif
