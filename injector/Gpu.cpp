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
    char Name[256] = "", Address[32] = "";
    int Major = 0, Minor = 0;
    SDC_DRIVER(cuDeviceGet)(&Device, Ordinal);
    SDC_DRIVER(cuDeviceGetName)(Name, sizeof Name, Device);
    SDC_DRIVER(cuDeviceGetPCIBusId)(Address, sizeof Address, Device);
    const auto Get = SDC_DRIVER(cuDeviceGetAttribute);
    Get(&Major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, Device);
    Get(&Minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, Device);
    Found.push_back(
        {Name, "sm_" + std::to_string(10 * Major + Minor), Address});
  }
#undef SDC_DRIVER
  return Found;
}

std::optional<double> joulesUsedBy(const Gpu &Device) {
  // Not every toolkit has NVML's header. All three return 0 for success.
  void *Nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  const auto Call = [&](const char *Name, auto... Arguments) {
    const auto Function =
        reinterpret_cast<int (*)(decltype(Arguments)...)>(dlsym(Nvml, Name));
    return Function && Function(Arguments...) == 0;
  };
  void *Handle = nullptr;
  unsigned long long Millijoules = 0;
  if (!Nvml || !Call("nvmlInit_v2") ||
      !Call("nvmlDeviceGetHandleByPciBusId_v2", Device.PciAddress.c_str(),
            &Handle) ||
      !Call("nvmlDeviceGetTotalEnergyConsumption", Handle, &Millijoules))
    return std::nullopt;
  return Millijoules / 1e3;
}

} // namespace sdc
