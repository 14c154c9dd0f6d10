// The mock's versions, streams and events, on a clock that only pretends. Each
// GPU runs one kernel at a time.
//
//   MOCK_RECORD=FILE  list each timed launch: device, tag, version, plain and
//                     true microseconds; and each pair of events
//   MOCK_NOISE=SEED   vary each time by up to 2%, and each event by 0.1 us
//   MOCK_ONE=1        no kernel has further versions
//   MOCK_BUSY=1       no event ever completes
#include "Mock.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <random>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>

using namespace mock;

namespace {

/// The first launch of each version sets it up.
constexpr double CallTime = 3.3, FirstCallTime = 2500, EventTime = 1.6;
constexpr size_t QueueLength = 1024;

struct Clock {
  std::recursive_mutex Turn;
  double Host = 0, Gpus[2] = {};
  std::map<std::pair<int, void *>, double> Streams;
  std::deque<double> Queue;
  std::mt19937 Random;
  FILE *Record = nullptr;

  Clock() {
    if (const char *Seed = std::getenv("MOCK_NOISE"))
      Random.seed(std::strtoul(Seed, nullptr, 10));
    if (const char *Path = std::getenv("MOCK_RECORD"))
      Record = std::fopen(Path, "w");
  }
  double noise(double Most) {
    return std::getenv("MOCK_NOISE")
               ? std::uniform_real_distribution<>(-Most, Most)(Random)
               : 0;
  }
  double &stream(void *Handle) {
    double &End =
        Streams[{currentDevice(), Handle ? Handle : CU_STREAM_LEGACY}];
    return End = std::max(End, Host);
  }
};

Clock &pretence() {
  static auto *Only = new Clock;
  return *Only;
}

struct Event {
  double Time = 0;
  bool IsTimed = false;
};

Event &eventOf(CUevent Handle) { return *reinterpret_cast<Event *>(Handle); }

} // namespace

#define MOCK_LOCK                                                              \
  Clock &Now = pretence();                                                     \
  const std::lock_guard<std::recursive_mutex> Lock(Now.Turn)

std::string mock::withoutTags(std::string Name) {
  for (const std::string Tag :
       {"B9sdc_plain", "B12sdc_uncapped", "B13sdc_rehearsed", "_sdc_plain",
        "_sdc_uncapped", "_sdc_rehearsed"})
    if (const size_t At = Name.find(Tag); At != Name.npos)
      Name.erase(At, Tag.size());
  return Name;
}

Launch mock::launchOf(Kernel *What, long long Threads, void **Values) {
  return {What, Threads,
          What->is("timed") ? *static_cast<Work *>(*Values) : Work{}};
}

double mock::finishOf(void *Stream, double Microseconds) {
  MOCK_LOCK;
  return Now.stream(Stream) = std::max(Now.stream(Stream), Microseconds);
}

void mock::takeTime(const Launch &Call, void *Stream) {
  if (!Call.What->is("timed"))
    return;
  MOCK_LOCK;
  const Kernel &What = *Call.What;
  require(!What.Named || What.Attributes == What.Named->Attributes,
          "a version has its kernel's attributes");
  const bool Plain = What.is("sdc_plain"), Uncapped = What.is("sdc_uncapped");
  const bool Rehearsed = What.is("sdc_rehearsed");
  const float Capped = Rehearsed  ? 2.1F * Call.Given.Plain
                       : Uncapped ? Call.Given.Uncapped
                                  : Call.Given.Twins;
  const double Scale = 1 + Now.noise(0.02),
               Time = Scale * (Plain ? Call.Given.Plain : Capped);
  double &Gpu = Now.Gpus[currentDevice()];
  Now.Host += std::exchange(Call.What->HasRun, true) ? CallTime : FirstCallTime;
  Now.stream(Stream) = Gpu = std::max(Gpu, Now.stream(Stream)) + Time;
  Now.Queue.push_back(Gpu);
  if (Now.Queue.size() > QueueLength) {
    Now.Host = std::max(Now.Host, Now.Queue.front());
    Now.Queue.pop_front();
  }
  const char *Kind = Rehearsed ? "rehearsed" : Uncapped ? "uncapped" : "twin";
  if (Now.Record)
    std::fprintf(Now.Record, "%d %d %s %f %f\n", currentDevice(),
                 Call.Given.Tag, Plain ? "plain" : Kind,
                 Scale * Call.Given.Plain, Time);
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

// With a record the host's steady clock pretends too, so that runs repeat.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t Which, timespec *Time) {
  if (Which != CLOCK_MONOTONIC || !std::getenv("MOCK_RECORD"))
    return static_cast<int>(syscall(SYS_clock_gettime, Which, Time));
  MOCK_LOCK;
  const auto Nanoseconds = static_cast<long>(1e3 * Now.Host);
  *Time = {Nanoseconds / 1000000000, Nanoseconds % 1000000000};
  return 0;
}

CUresult cuModuleGetFunction(CUfunction *Found, CUmodule Owner,
                             const char *Name) {
  if (isSet("MOCK_ONE", "1"))
    return CUDA_ERROR_NOT_FOUND;
  if (auto *Holder = reinterpret_cast<Module *>(Owner); isLoaded(Holder)) {
    *Found = reinterpret_cast<CUfunction>(functionIn(Holder, Name));
    return *Found ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
  }
  const std::string Named = withoutTags(Name);
  *Found = reinterpret_cast<CUfunction>(
      new Kernel{reinterpret_cast<Module *>(Owner), Name,
                 Named == "__sdcopt_compare" ? nullptr : kernelNamed(Named)});
  return enter("cuModuleGetFunction");
}
CUresult cuFuncGetAttribute(int *Value, CUfunction_attribute Which,
                            CUfunction Function) {
  MOCK_LOCK;
  const Kernel &What = *reinterpret_cast<Kernel *>(Function);
  const auto Found = What.Attributes.find(Which);
  *Value = Found == What.Attributes.end() ? 0 : Found->second;
  if (Which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
    *Value = What.is("sdc_uncapped") ? 256 : 1024;
  if (Which == CU_FUNC_ATTRIBUTE_NUM_REGS)
    *Value = What.is("sdc_plain") ? 32 : 64;
  return CUDA_SUCCESS;
}
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *Blocks, CUfunction Function, int Threads, size_t, unsigned) {
  cuFuncGetAttribute(Blocks, CU_FUNC_ATTRIBUTE_NUM_REGS, Function);
  *Blocks = 65536 / *Blocks / Threads;
  return CUDA_SUCCESS;
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *Blocks, const void *, int Threads, size_t, unsigned) {
  *Blocks = 65536 / 64 / Threads;
  return cudaSuccess;
}
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *Found, const void *) {
  Found->numRegs = 64;
  Found->maxThreadsPerBlock = 1024;
  return cudaSuccess;
}
CUresult cuFuncSetAttribute(CUfunction Function, CUfunction_attribute Which,
                            int Value) {
  MOCK_LOCK;
  reinterpret_cast<Kernel *>(Function)->Attributes[Which] = Value;
  return CUDA_SUCCESS;
}
CUresult cuFuncSetCacheConfig(CUfunction Function, CUfunc_cache Config) {
  return cuFuncSetAttribute(Function, CU_FUNC_ATTRIBUTE_MAX, Config);
}
cudaError_t cudaFuncSetAttribute(const void *Name, cudaFuncAttribute Which,
                                 int Value) {
  kernelOf(Name)->Attributes[Which] = Value;
  return cudaSuccess;
}
cudaError_t cudaFuncSetCacheConfig(const void *Name, cudaFuncCache Config) {
  kernelOf(Name)->Attributes[CU_FUNC_ATTRIBUTE_MAX] = Config;
  return cudaSuccess;
}
CUresult cuLaunchKernelEx(const CUlaunchConfig *Config, CUfunction Function,
                          void **Values, void **) {
  require(!isCapturing(), "a capture gets the named kernel");
  auto *What = reinterpret_cast<Kernel *>(Function);
  require(What->Owner, "a kernel is launched only while it is loaded");
  if (!Config->gridDimX || isSet("MOCK_FAIL", "cuLaunchKernelEx"))
    return CUDA_ERROR_INVALID_VALUE;
  if (isSet("MOCK_FAIL", "resident") && !What->Named)
    return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
  const Step Taken = stepOf(*What, Config->gridDimX, Values);
  play(Taken);
  if (!Taken.IsReal)
    return CUDA_SUCCESS;
  run(launchOf(What, 1LL * Config->gridDimX * Config->blockDimX, Values),
      Config->hStream);
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *Made, unsigned Flags) {
  *Made = reinterpret_cast<CUevent>(new Event{0, !Flags});
  return CUDA_SUCCESS;
}
CUresult cuEventDestroy(CUevent Handle) {
  delete &eventOf(Handle);
  return CUDA_SUCCESS;
}
CUresult cuEventRecord(CUevent Handle, CUstream Stream) {
  MOCK_LOCK;
  Event &Own = eventOf(Handle);
  if (Own.IsTimed)
    Now.stream(Stream) += EventTime;
  Own.Time = Now.stream(Stream);
  if (Own.IsTimed && Now.Record)
    std::fprintf(Now.Record, "%d 0 event 0 %f\n", currentDevice(), EventTime);
  return CUDA_SUCCESS;
}
CUresult cuEventQuery(CUevent Handle) {
  MOCK_LOCK;
  return isSet("MOCK_BUSY", "1") || eventOf(Handle).Time > Now.Host
             ? CUDA_ERROR_NOT_READY
             : CUDA_SUCCESS;
}
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *Milliseconds, CUevent Start, CUevent End) {
  MOCK_LOCK;
  require(!cuEventQuery(End), "only an event that is done is read");
  *Milliseconds = static_cast<float>(
      (eventOf(End).Time - eventOf(Start).Time + EventTime + Now.noise(0.1)) /
      1e3);
  return CUDA_SUCCESS;
}
CUresult cuStreamQuery(CUstream Stream) {
  MOCK_LOCK;
  return Now.stream(Stream) > Now.Host ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}
CUresult cuStreamWaitEvent(CUstream Stream, CUevent Handle, unsigned) {
  finishOf(Stream, eventOf(Handle).Time);
  return CUDA_SUCCESS;
}
cudaError_t cudaDeviceSynchronize() {
  MOCK_LOCK;
  Now.Host = std::max(Now.Host, Now.Gpus[currentDevice()] + 2 * EventTime);
  return cudaSuccess;
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
