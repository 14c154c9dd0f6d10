// Asks the driver, if there is one, which GPUs this machine has.
#ifndef SDCOPT_INJECTOR_GPU_H
#define SDCOPT_INJECTOR_GPU_H

#include <optional>
#include <string>
#include <vector>

namespace sdc {

struct Gpu {
  std::string Name;
  /// Such as "sm_90".
  std::string Architecture;
  std::string PciAddress;
};

std::vector<Gpu> visibleGpus();

/// Since the driver was loaded. Nothing where NVML does not report it.
std::optional<double> joulesUsedBy(const Gpu &Device);

} // namespace sdc

#endif
