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
  Row(GetDeviceAttribute, cuDeviceGetAttribute, (int *, int, int))             \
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
  Row(WriteValue, cuStreamWriteValue64_v2,                                     \
      (void *, char *, const void *, unsigned))                                \
  Row(IsCapturing, cuStreamIsCapturing, (void *, int *))                       \
  Row(GetStreamId, cuStreamGetId, (void *, unsigned long long *))              \
  Row(DestroyStream, cuStreamDestroy_v2, (void *))                             \
  Row(CreateEvent, cuEventCreate, (void **, unsigned))                         \
  Row(RecordEvent, cuEventRecord, (void *, void *))                            \
  Row(QueryEvent, cuEventQuery, (void *))                                      \
  Row(DestroyEvent, cuEventDestroy_v2, (void *))                               \
  Row(ElapsedTime, cuEventElapsedTime, (float *, void *, void *))              \
  Row(QueryStream, cuStreamQuery, (void *))                                    \
  Row(WaitForEvent, cuStreamWaitEvent, (void *, void *, unsigned))             \
  Row(GetPrimaryState, cuDevicePrimaryCtxGetState, (int, unsigned *, int *))   \
  Row(RetainPrimary, cuDevicePrimaryCtxRetain, (void **, int))                 \
  Row(ReleasePrimary, cuDevicePrimaryCtxRelease_v2, (int))                     \
  Row(GetFunction, cuModuleGetFunction, (void **, void *, const char *))       \
  Row(GetAttribute, cuFuncGetAttribute, (int *, int, void *))                  \
  Row(SetAttribute, cuFuncSetAttribute, (void *, int, int))                    \
  Row(SetCacheConfig, cuFuncSetCacheConfig, (void *, int))                     \
  Row(GetOccupancy, cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,      \
      (int *, void *, int, unsigned long, unsigned))                           \
  Row(Launch, cuLaunchKernelEx, (const void *, void *, void **, void **))      \
  Row(CreatePool, cuMemPoolCreate, (void **, const void *))                    \
  Row(SetPoolAttribute, cuMemPoolSetAttribute, (void *, int, void *))          \
  Row(AllocateInOrder, cuMemAllocFromPoolAsync,                                \
      (char **, unsigned long, void *, void *))                                \
  Row(FreeInOrder, cuMemFreeAsync, (char *, void *))                           \
  Row(Fill, cuMemsetD8Async, (char *, unsigned char, unsigned long, void *))   \
  Row(GetPointerAttribute, cuPointerGetAttribute, (void *, int, long))         \
  Row(GetContext, cuCtxGetCurrent, (void **))                                  \
  Row(GetNodesBefore, cuGraphNodeGetDependencies,                              \
      (void *, void **, unsigned long *))                                      \
  Row(GetNodesAfter, cuGraphNodeGetDependentNodes,                             \
      (void *, void **, unsigned long *))                                      \
  Row(GetNodeAttribute, cuGraphKernelNodeGetAttribute, (void *, int, void *))  \
  Row(AddKernelNode, cuGraphAddKernelNode_v2,                                  \
      (void **, void *, void **, unsigned long, const void *))                 \
  Row(AddFillNode, cuGraphAddMemsetNode,                                       \
      (void **, void *, void **, unsigned long, const void *, void *))         \
  Row(AddEdges, cuGraphAddDependencies,                                        \
      (void *, void **, void **, unsigned long))                               \
  Row(DestroyNode, cuGraphDestroyNode, (void *))                               \
  Row(CloneGraph, cuGraphClone, (void **, void *))                             \
  Row(DestroyGraph, cuGraphDestroy, (void *))                                  \
  Row(GetNodes, cuGraphGetNodes, (void *, void **, unsigned long *))           \
  Row(GetNodeType, cuGraphNodeGetType, (void *, int *))                        \
  Row(GetChildGraph, cuGraphChildGraphNodeGetGraph, (void *, void **))         \
  Row(FindInClone, cuGraphNodeFindInClone, (void *, void *, void *))           \
  Row(GetKernelNode, cuGraphKernelNodeGetParams_v2, (void *, void *))          \
  Row(SetKernelNode, cuGraphKernelNodeSetParams_v2, (void *, const void *))    \
  Row(Instantiate, cuGraphInstantiateWithFlags,                                \
      (void **, void *, unsigned long long))                                   \
  Row(GetInstanceFlags, cuGraphExecGetFlags, (void *, unsigned long long *))   \
  Row(UpdateInstance, cuGraphExecUpdate_v2, (void *, void *, void *))          \
  Row(SetKernelOfInstance, cuGraphExecKernelNodeSetParams_v2,                  \
      (void *, void *, const void *))                                          \
  Row(LaunchGraph, cuGraphLaunch, (void *, void *))                            \
  Row(DestroyInstance, cuGraphExecDestroy, (void *))
// clang-format on

namespace sdcopt_runtime_v2 {

// Values from cuda.h.
enum {
  NonBlockingStream = 1,
  EventWithoutTiming = 2,
  RelaxedCapture = 2,
  PortableAndMapped = 3,
  SymbolNotFound = 500,
  NotReady = 600,
  CooperativeLaunchTooLarge = 720,
  LegacyStream = 1,
  PerThreadStream = 2,
  MultiprocessorCount = 16,
  UploadedAtOnce = 2,
  LaunchedByDevice = 4,
  PinnedMemory = 1,
  OnDevice = 1,
  InternalDependencies = 3,
  ReleaseThreshold = 4,
  RangeStart = 11
};

enum FunctionAttribute {
  MostThreadsPerBlock = 0,
  LocalBytes = 3,
  RegisterCount = 4,
  MostDynamicShared = 8,
  SharedCarveout = 9,
  ClusterWidth = 11,
  ClusterHeight = 12,
  ClusterDepth = 13,
  NonPortableClusters = 14,
  ClusterPolicy = 15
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

/// Lets this thread make calls that another's stream capture would forbid.
struct RelaxedCalls {
  int Mode;
  bool Swapped;

  // It fails only before CUDA has started, when nothing can be capturing.
  SDCOPT_FUNCTION RelaxedCalls()
      : Mode(RelaxedCapture),
        Swapped(driverIsLoaded() && !driver().SwapCaptureMode(&Mode)) {}
  SDCOPT_FUNCTION ~RelaxedCalls() {
    if (Swapped)
      driver().SwapCaptureMode(&Mode);
  }
};

/// Null stands for no stream at all.
SDCOPT_FUNCTION bool runsWork(void *Stream) {
  int Capturing = 0;
  return Stream && !driver().IsCapturing(Stream, &Capturing) && !Capturing;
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

} // namespace sdcopt_runtime_v2

#endif
