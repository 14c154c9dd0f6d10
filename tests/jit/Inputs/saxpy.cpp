// A C++ program that is linked to NVRTC and the driver. It launches in the way
// that its argument names. With "late" it calls the library's own start, as
// sdcopt.enable() does, after it has looked up its functions.
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <string>

#define MUST(Call)                                                             \
  if (const int Status = (Call))                                               \
  return std::printf(#Call " gives %d\n", Status), 1

static const char Source[] = R"(
extern "C" __global__ void saxpy(float *Y, float A) {
  if (Y) Y[threadIdx.x] = A * Y[threadIdx.x] + threadIdx.x;
})";

static decltype(&cuLaunchKernel) volatile Launch;

int main(int, char **Words) {
  const std::string Way = Words[1];
  void *Found = nullptr;
  if (Way == "address")
    MUST(cuGetProcAddress("cuLaunchKernel", &Found, CUDA_VERSION, 0, nullptr));
  if (Way == "default" || Way == "late")
    Found = dlsym(RTLD_DEFAULT, "cuLaunchKernel");
  Launch = reinterpret_cast<decltype(&cuLaunchKernel)>(Found);
  if (Way == "late")
    reinterpret_cast<bool (*)(bool)>(
        dlsym(dlopen(Words[2], RTLD_NOW), "sdcopt_jit_start"))(false);

  nvrtcProgram Program = nullptr;
  const char *Options[] = {"--gpu-architecture", "sm_90"};
  size_t Bytes = 0;
  MUST(nvrtcCreateProgram(&Program, Source, "saxpy.cu", 0, nullptr, nullptr));
  MUST(nvrtcCompileProgram(Program, 2, Options));
  MUST(nvrtcGetCUBINSize(Program, &Bytes));
  std::string Cubin(Bytes, '\0');
  MUST(nvrtcGetCUBIN(Program, Cubin.data()));

  CUcontext Context = nullptr;
  CUmodule Module = nullptr;
  CUfunction Kernel = nullptr;
  float *Y = nullptr, A = 2;
  void *Values[] = {static_cast<void *>(&Y), &A};
  MUST(cuInit(0));
  MUST(cuDevicePrimaryCtxRetain(&Context, 0));
  MUST(cuCtxSetCurrent(Context));
  MUST(cuModuleLoadData(&Module, Cubin.data()));
  MUST(cuModuleGetFunction(&Kernel, Module, "saxpy"));
  MUST(Launch ? Launch(Kernel, 1, 1, 1, 32, 1, 1, 0, nullptr, Values, nullptr)
              : cuLaunchKernel(Kernel, 1, 1, 1, 32, 1, 1, 0, nullptr, Values,
                               nullptr));
  MUST(cuCtxSynchronize());
  std::puts("done");
}
