// Shows the pasted headers to the compiler's warnings and to the linters, and
// holds their stand-ins against the real declarations.
#include "runtime/Launches.h"

#include <cerrno>
#include <csignal>
#include <ctime>
#include <cuda.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>

namespace sdcopt_runtime_v2 {

static constexpr bool equal(int Ours, int Theirs) { return Ours == Theirs; }

static_assert(sizeof(Mailbox) % 4096 == 0);
// As in the first release.
static_assert(sizeof(Shared) == 14800 && sizeof(Watched) == 33016);
static_assert(sizeof(sys::Mutex) >= sizeof(pthread_mutex_t));
static_assert(sizeof(sys::SignalSet) == sizeof(sigset_t));
static_assert(sizeof(sys::Image) == sizeof(Dl_info));
static_assert(sizeof(sys::Segment) == sizeof(Elf64_Phdr));
static_assert(offsetof(sys::Segment, Address) == offsetof(Elf64_Phdr, p_vaddr));
static_assert(offsetof(sys::Segment, Bytes) == offsetof(Elf64_Phdr, p_memsz));
static_assert(offsetof(sys::LoadedImage, SegmentCount) ==
              offsetof(dl_phdr_info, dlpi_phnum));
static_assert(sizeof(sys::Instant) == sizeof(timespec));
static_assert(sizeof(sys::Date) == sizeof(tm));
static_assert(sizeof(char *) == sizeof(CUdeviceptr));

static_assert(equal(sys::Interrupted, EINTR));
static_assert(equal(sys::CreateOrAppend,
                    O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC));
static_assert(equal(sys::WallClock, CLOCK_REALTIME));
static_assert(equal(sys::LoadedSegment, PT_LOAD));
static_assert(equal(sys::NoteSegment, PT_NOTE));
static_assert(equal(sys::Writable, PF_W));
static_assert(equal(sys::ReadAndWrite, PROT_READ | PROT_WRITE));
static_assert(equal(sys::PrivateAndAnonymous, MAP_PRIVATE | MAP_ANONYMOUS));
static_assert(equal(sys::SetMask, SIG_SETMASK));
static_assert(equal(sys::Terminate, SIGTERM));
static_assert(equal(sys::BindLazily, RTLD_LAZY));
static_assert(equal(sys::OnlyIfLoaded, RTLD_NOLOAD));
static_assert(equal(sys::NeverUnload, RTLD_NODELETE));

static_assert(equal(NonBlockingStream, CU_STREAM_NON_BLOCKING));
static_assert(equal(RelaxedCapture, CU_STREAM_CAPTURE_MODE_RELAXED));
static_assert(equal(PortableAndMapped, CU_MEMHOSTREGISTER_PORTABLE |
                                           CU_MEMHOSTREGISTER_DEVICEMAP));
static_assert(equal(EventWithoutTiming, CU_EVENT_DISABLE_TIMING));
static_assert(equal(SymbolNotFound, CUDA_ERROR_NOT_FOUND));
static_assert(equal(sys::SteadyClock, CLOCK_MONOTONIC));
static_assert(equal(MultiprocessorCount,
                    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
static_assert(equal(NotReady, CUDA_ERROR_NOT_READY));
static_assert(equal(CooperativeLaunchTooLarge,
                    CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE));
static_assert(equal(UploadedAtOnce, CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD));
static_assert(equal(LaunchedByDevice,
                    CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH));
static_assert(equal(MostThreadsPerBlock,
                    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
static_assert(equal(LocalBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
static_assert(equal(RegisterCount, CU_FUNC_ATTRIBUTE_NUM_REGS));
static_assert(equal(MostDynamicShared,
                    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
static_assert(equal(SharedCarveout,
                    CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT));
static_assert(equal(ClusterWidth, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH));
static_assert(equal(ClusterHeight, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT));
static_assert(equal(ClusterDepth, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH));
static_assert(equal(NonPortableClusters,
                    CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED));
static_assert(equal(ClusterPolicy,
                    CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE));
static_assert(equal(cudaGraphNodeTypeEventRecord,
                    CU_GRAPH_NODE_TYPE_EVENT_RECORD));

static_assert(equal(PinnedMemory, CU_MEM_ALLOCATION_TYPE_PINNED));
static_assert(equal(OnDevice, CU_MEM_LOCATION_TYPE_DEVICE));
static_assert(equal(InternalDependencies,
                    CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES));
static_assert(equal(ReleaseThreshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD));
static_assert(equal(RangeStart, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR));

// The runtime's structures are handed to the driver.
static_assert(equal(cudaLaunchAttributeCooperative,
                    CU_LAUNCH_ATTRIBUTE_COOPERATIVE));
static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute));
static_assert(sizeof(LaunchConfig) == sizeof(CUlaunchConfig));
static_assert(offsetof(LaunchConfig, Attributes) ==
              offsetof(CUlaunchConfig, attrs));
static_assert(sizeof(PoolProperties) == sizeof(CUmemPoolProps));
static_assert(offsetof(PoolProperties, Device) ==
              offsetof(CUmemPoolProps, location.id));
static_assert(sizeof(NodeLaunch) == sizeof(CUDA_KERNEL_NODE_PARAMS));
static_assert(offsetof(NodeLaunch, Kernel) ==
              offsetof(CUDA_KERNEL_NODE_PARAMS, kern));
static_assert(sizeof(CUgraphExecUpdateResultInfo) == 3 * sizeof(void *));

static_assert(sizeof(NodeFill) == sizeof(CUDA_MEMSET_NODE_PARAMS));
static_assert(offsetof(NodeFill, Width) ==
              offsetof(CUDA_MEMSET_NODE_PARAMS, width));

// The runtime takes the first forms, which older drivers have too.
// NOLINTBEGIN(readability-identifier-naming)
#undef cuGraphNodeGetDependencies
#undef cuGraphNodeGetDependentNodes
#undef cuGraphAddDependencies
decltype(::cuGraphGetNodes) cuGraphNodeGetDependencies,
    cuGraphNodeGetDependentNodes;
decltype(::cuGraphAddDependencies_v2) cuGraphAddDependencies;
#undef cuEventElapsedTime
decltype(::cuEventElapsedTime_v2) cuEventElapsedTime;
// NOLINTEND(readability-identifier-naming)

#define SDCOPT_EXISTS(Member, Name, Parameters)                                \
  static_assert(sizeof(&(Name)) == sizeof(Driver::Member));
SDCOPT_DRIVER_CALLS(SDCOPT_EXISTS)

} // namespace sdcopt_runtime_v2
