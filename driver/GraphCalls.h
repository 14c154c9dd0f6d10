// Under a budget the runtime keeps a second instance of each CUDA graph, which
// is safe only if it sees every call that touches the first.
#ifndef SDCOPT_DRIVER_GRAPHCALLS_H
#define SDCOPT_DRIVER_GRAPHCALLS_H

#include "driver/Plan.h"

namespace sdc::driver {

/// Flags for nvcc that tell the runtime so. There are none unless the command
/// links a program whose other inputs make no such call.
std::vector<std::string> flagsForGraphs(const Plan &Steps);

} // namespace sdc::driver

#endif
