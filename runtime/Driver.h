// The CUDA driver's calls, found at run time so that no link needs -lcuda. The
// runtime prefers them because they leave the program's last error alone.
#ifndef SDCOPT_RUNTIME_DRIVER_H
#define SDCOPT_RUNTIME_DRIVER_H

#include "runtime/Table.h"

// Member, exported name, parameters.
// clang-format off
#define SDCOPT_DRIVER_CALLS(Row)                                               \
  Row(GetContextId, cuCtxGetId, (void *, ContextId *))                         \
  Row(GetDevice, cuCtxGetDevice, (int *))                                      \
  Row(GetName, cuDeviceGetName, (char *, int, int))                            \
  /* Not _v2, which names a MIG instance in place of the board. */             \
  Row(GetUuid, cuDeviceGetUuid, (unsigned char *, int))                        \
  Row(GetPciAddress, cuDeviceGetPCIBusId, (char *, int, int))                  \
  Row(SwapCaptureMode, cuThreadExchangeStreamCaptureMode, (int *))             \
  Row(GetModule, cuFuncGetModule, (void **, void *))                           \
  Row(GetGlobal, cuModuleGetGlobal_v2,                                         \
      (char **, unsigned long *, void *, const char *))                        \
  Row(RegisterMemory, cuMemHostRegister_v2, (void *, unsigned long, unsigned)) \
  Row(GetDeviceAddress, cuMemHostGetDevicePointer_v2,                          \
      (const void **, void *, unsigned))                                       \
  Row(CreateStream, cuStreamCreate, (void **, unsigned))                       \
  Row(CopyToDevice, cuMemcpyHtoDAsync_v2,                                      \
      (char *, const void *, unsigned long, void *))                           \
  Row(AwaitStream, cuStreamSynchronize, (void *))                              \
  Row(DestroyStream, cuStreamDestroy_v2, (void *))
// clang-format on

namespace sdcopt_runtime_v1 {

// Values from cuda.h.
enum {
  NonBlockingStream = 1,
  RelaxedCapture = 2,
  PortableAndMapped = 3,
  SymbolNotFound = 500
};

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define SDCOPT_DECLARE(Member, Name, Parameters) int(*Member) Parameters;
  SDCOPT_DRIVER_CALLS(SDCOPT_DECLARE)
#undef SDCOPT_DECLARE
  bool Loaded;
};

SDCOPT_FUNCTION Driver &driver() {
  static Driver Only;
  return Only;
}

SDCOPT_FUNCTION bool driverIsLoaded() {
  return __atomic_load_n(&driver().Loaded, __ATOMIC_ACQUIRE);
}

SDCOPT_FUNCTION bool findDriverCall(void *Library, const char *Name,
                                    void *Member) {
  void *Address = sys::findSymbol(Library, Name);
  __builtin_memcpy(Member, static_cast<void *>(&Address), sizeof Address);
  return Address != nullptr;
}

/// Fills driver(), or returns the name of what is missing. Callers take turns.
SDCOPT_FUNCTION const char *loadDriver() {
  if (driverIsLoaded())
    return nullptr;
  void *Library = sys::openLibrary("libcuda.so.1", sys::BindLazily);
  if (!Library)
    return "loading libcuda.so.1";
#define SDCOPT_FIND(Member, Name, Parameters)                                  \
  if (!findDriverCall(Library, #Name, static_cast<void *>(&driver().Member)))  \
    return "finding " #Name;
  SDCOPT_DRIVER_CALLS(SDCOPT_FIND)
#undef SDCOPT_FIND
  __atomic_store_n(&driver().Loaded, true, __ATOMIC_RELEASE);
  return nullptr;
}

} // namespace sdcopt_runtime_v1

#endif
