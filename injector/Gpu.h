// Asks the driver, if there is one, which GPUs this machine has.
#ifndef SDCOPT_INJECTOR_GPU_H
#define SDCOPT_INJECTOR_GPU_H

#include <string>
#include <vector>

namespace sdc {

struct Gpu {
  std::string Name;
  /// Such as "sm_90".
  std::string Architecture;
};

std::vector<Gpu> visibleGpus();

} // namespace sdc

#endif
