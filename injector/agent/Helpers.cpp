#include "injector/agent/Helpers.h"

using namespace llvm;

namespace sdc::agent {

alignas(8) static const unsigned char JudgeImage[] = {
#include "Judge.inc"
};

Error Helpers::open() {
  CUmodule Loaded = nullptr;
  SDC_CUDA(cuModuleLoadData(&Loaded, JudgeImage));
  Module.reset(Loaded);
  for (const auto &[Kernel, Name] : {std::pair(&Judge, "judge"),
                                     {&SetAside, "setAside"},
                                     {&StandIn, "standIn"},
                                     {&Describe, "describe"},
                                     {&Tally, "tally"},
                                     {&Digest, "digest"}})
    SDC_CUDA(cuModuleGetFunction(Kernel, Loaded, Name));
  SDC_CUDA(cuStreamCreate(&Stream, CU_STREAM_NON_BLOCKING));
  CUdevice Device = 0;
  SDC_CUDA(cuCtxGetDevice(&Device));
  SDC_CUDA(cuDeviceGetAttribute(
      &Multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, Device));
  return Error::success();
}

} // namespace sdc::agent
