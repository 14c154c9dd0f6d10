#include "injector/Gpu.h"

#include <cuda.h>
#include <dlfcn.h>

namespace sdc {

std::vector<Gpu> visibleGpus() {
  // Loaded only now, because build machines have no driver.
  void *Driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!Driver)
    return {};
#define SDC_DRIVER(Name)                                                       \
  reinterpret_cast<decltype(&(Name))>(dlsym(Driver, #Name))
  int Count = 0;
  if (SDC_DRIVER(cuInit)(0) != CUDA_SUCCESS ||
      SDC_DRIVER(cuDeviceGetCount)(&Count) != CUDA_SUCCESS)
    return {};
  std::vector<Gpu> Found;
  for (int Ordinal = 0; Ordinal < Count; ++Ordinal) {
    CUdevice Device = 0;
    char Name[256] = "";
    int Major = 0, Minor = 0;
    SDC_DRIVER(cuDeviceGet)(&Device, Ordinal);
    SDC_DRIVER(cuDeviceGetName)(Name, sizeof Name, Device);
    const auto Get = SDC_DRIVER(cuDeviceGetAttribute);
    Get(&Major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, Device);
    Get(&Minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, Device);
    Found.push_back({Name, "sm_" + std::to_string(10 * Major + Minor)});
  }
#undef SDC_DRIVER
  return Found;
}

} // namespace sdc
