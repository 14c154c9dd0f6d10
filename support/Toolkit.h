// Finds the CUDA toolkit's programs and libraries.
#ifndef SDCOPT_SUPPORT_TOOLKIT_H
#define SDCOPT_SUPPORT_TOOLKIT_H

#include "support/Error.h"

#include <string>
#include <vector>

namespace sdc {

/// Folders that may hold a toolkit, the likeliest first: that of the nvcc in
/// PATH, CUDA_HOME, CUDA_PATH, /usr/local/cuda, and the tree that we run from.
std::vector<std::string> toolkitRoots();

/// Looks in each root's bin folder, and then in PATH.
llvm::Expected<std::string> findCudaTool(llvm::StringRef Name);

/// The release of the nvcc in PATH, such as "13.0"; empty without one.
std::string toolkitRelease();

} // namespace sdc

#endif
