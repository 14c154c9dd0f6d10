// As much of the CUDA runtime and driver as the tests call, with a "device"
// that plays the error handler. Built as libcuda.so.1, it serves as both.
//
//   MOCK_TRACE=1      print each step of arming
//   MOCK_FAULT=wait   a thread of every launch fails, and waits if it must
//   MOCK_FAULT=leave  the same, but the launch returns at once
//   MOCK_FAULT=stall  the handler claims a place and gets no further
//   MOCK_LAUNCH=N     only the Nth launch has that fault
//   MOCK_KERNEL=TEXT  the kernel's name, which then comes with a line
//   MOCK_VERDICT=N    the failure is a rehearsal's, with that verdict
//   MOCK_PLAIN=1      no module is hardened
//   MOCK_FAIL=NAME    that driver call fails
#include "Mock.h"
#include "runtime/Mailbox.h"
#include "runtime/Score.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <unistd.h>
#include <utility>

using namespace mock;
using namespace sdcopt_runtime_v1;

namespace {
struct Variables {
  Mailbox *Box;
  unsigned Words[2];
  unsigned LastBurst;
};
} // namespace

struct mock::Module {
  std::map<unsigned long long, Variables> InContext;
};

namespace {

struct Device {
  std::mutex Turn;
  std::map<const void *, Kernel *> Kernels;
  std::map<void *, unsigned long long> MappedIn;
  /// Of each of the two GPUs.
  std::atomic<unsigned long long> Contexts[2] = {1, 2};
  std::atomic<long> Launches = 0;
  bool Ran = false;
};

Device &device() {
  static auto *Only = new Device;
  return *Only;
}

thread_local bool HasContext;
thread_local cudaError_t LastError;
thread_local CUstreamCaptureMode CaptureMode;
thread_local dim3 PushedGrid, PushedBlock;
thread_local void *PushedStream;
thread_local int Current;

unsigned long long context() { return device().Contexts[Current]; }

/// During a capture, all streams but the runtime's own are part of it.
bool isCaptured(CUstream Stream) {
  return isCapturing() && Stream != reinterpret_cast<CUstream>(&device());
}

Variables &variablesOf(Module *Owner) {
  const std::lock_guard<std::mutex> Lock(device().Turn);
  return Owner->InContext[context()];
}

bool hasFault() {
  if (!std::getenv("MOCK_FAULT"))
    return false;
  const char *Only = std::getenv("MOCK_LAUNCH");
  return !Only || std::strtol(Only, nullptr, 10) == ++device().Launches;
}

bool isRepaired() { return isSet("MOCK_VERDICT", "5"); }

void fill(Place &Free, unsigned Number) {
  const char *Name = std::getenv("MOCK_KERNEL");
  const std::string Text =
      std::string(Name ? Name : "scale(int*, int)") + '\0' + "launches.cu";
  Text.copy(Free.Text, sizeof Free.Text);
  Free.Block[0] = 1;
  Free.Thread[0] = 17;
  if (const char *Verdict = std::getenv("MOCK_VERDICT")) {
    Free.Thread[0] = sdcopt_runtime_v2::NoThread;
    Free.Thread[1] = 6;
    Free.Thread[2] = *Verdict - '0';
  }
  Free.Multiprocessor = 5;
  Free.Line = Name ? 42 : 0;
  __atomic_store_n(&Free.Number, Number, __ATOMIC_SEQ_CST);
}

void runHandler(Variables &Own, Mailbox &Box) {
  const std::lock_guard<std::mutex> Lock(device().Turn);
  require(Box.Magic == MailboxMagic, "the mailbox has its magic");
  require(device().MappedIn[&Box] == context(),
          "this context has mapped the mailbox");
  __atomic_add_fetch(&Box.Repaired, isRepaired(), __ATOMIC_SEQ_CST);
  __atomic_add_fetch(&Box.Failures, 1, __ATOMIC_SEQ_CST);
  const unsigned Burst = __atomic_load_n(&Box.Burst, __ATOMIC_SEQ_CST);
  if (std::exchange(Own.LastBurst, Burst) >= Burst ||
      Box.Claimed - __atomic_load_n(&Box.Taken, __ATOMIC_SEQ_CST) >=
          MailboxPlaces)
    return;
  const unsigned Number = __atomic_add_fetch(&Box.Claimed, 1, __ATOMIC_SEQ_CST);
  if (!isSet("MOCK_FAULT", "stall"))
    fill(Box.Places[(Number - 1) % MailboxPlaces], Number);
}

void failChecks(Variables &Own, long long Threads) {
  if (!Own.Box) {
    std::fputs("mock: trap\n", stderr);
    return;
  }
  for (; Threads; --Threads)
    runHandler(Own, *Own.Box);
  if (!isSet("MOCK_FAULT", "leave") &&
      !__atomic_load_n(&Own.Box->Continue, __ATOMIC_SEQ_CST))
    for (int Polls = 0;
         Polls < 1000 || __atomic_load_n(&Own.Box->Held, __ATOMIC_SEQ_CST);
         ++Polls)
      usleep(10000);
}

cudaError_t launch(const void *Name, long long Threads, void **Values,
                   void *Stream) {
  HasContext = true;
  require(CaptureMode == CU_STREAM_CAPTURE_MODE_GLOBAL,
          "the capture mode is restored");
  if (Threads == 0)
    return LastError = cudaErrorInvalidConfiguration;
  if (hasEntries())
    return static_cast<cudaError_t>(MOCK_ENTRY(cuLaunchKernel)(
        reinterpret_cast<CUfunction>(kernelOf(Name)), 1, 1, 1, Threads, 1, 1, 0,
        static_cast<CUstream>(Stream), Values, nullptr));
  const Launch Call = launchOf(kernelOf(Name), Threads, Values);
  if (isCapturing())
    capture(Call);
  else
    run(Call, Stream);
  return cudaSuccess;
}

} // namespace

bool mock::isSet(const char *Variable, const char *Value) {
  const char *Text = std::getenv(Variable);
  return Text && std::strcmp(Text, Value) == 0;
}

void mock::require(bool Holds, const char *Rule) {
  if (Holds)
    return;
  std::fprintf(stderr, "mock: broken rule: %s\n", Rule);
  _exit(70);
}

CUresult mock::enter(const char *Call) {
  if (isSet("MOCK_TRACE", "1"))
    std::fprintf(stderr, "mock: %s\n", Call);
  require(HasContext, "a context is current");
  require(!isCapturing() || CaptureMode == CU_STREAM_CAPTURE_MODE_RELAXED,
          "arming during capture is relaxed");
  return isSet("MOCK_FAIL", Call) ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

int mock::currentDevice() { return Current; }

Module *mock::newModule(Module *Old) { return Old ? &(*Old = {}) : new Module; }

void mock::makeCurrent(int Device) {
  Current = Device;
  HasContext = true;
}

Kernel *mock::kernelOf(const void *Name) { return device().Kernels.at(Name); }

Kernel *mock::kernelNamed(const std::string &Name) {
  for (const auto &[Key, Known] : device().Kernels)
    if (Known->Name == Name)
      return Known;
  require(false, "a version is named after a kernel");
  return nullptr;
}

void mock::run(const Launch &Call, void *Stream) {
  takeTime(Call, Stream);
  Variables &Own = variablesOf(Call.What->Owner);
  const bool HasChecks = !Call.What->is("sdc_plain") &&
                         (!isLoaded(Call.What->Owner) ||
                          defines(Call.What->Owner, SDCOPT_MAILBOX_SYMBOL));
  if (HasChecks && Own.Words[0] != Own.Words[1])
    failChecks(Own, Call.Threads);
  else if (HasChecks && hasFault())
    failChecks(Own, 1);
  __atomic_store_n(&device().Ran, true, __ATOMIC_RELAXED);
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

CUresult cuCtxGetId(CUcontext Handle, unsigned long long *Id) {
  *Id =
      Handle
          ? reinterpret_cast<std::atomic<unsigned long long> *>(Handle)->load()
          : context();
  return Handle || HasContext ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}
CUresult cuCtxGetDevice(CUdevice *Ordinal) {
  *Ordinal = Current;
  return enter("cuCtxGetDevice");
}
CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute Which, CUdevice) {
  *Value = Which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? 9
           : Which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0
                                                                   : 100;
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetName(char *Name, int Bytes, CUdevice) {
  std::snprintf(Name, Bytes, "Mock GPU");
  return enter("cuDeviceGetName");
}
CUresult cuDeviceGetPCIBusId(char *Address, int Bytes, CUdevice Ordinal) {
  std::snprintf(Address, Bytes, "0000:1%d:00.0", Ordinal);
  return enter("cuDeviceGetPCIBusId");
}
#undef cuDeviceGetUuid
CUresult cuDeviceGetUuid(CUuuid *Uuid, CUdevice Ordinal) {
  for (int At = 0; At < 16; ++At)
    Uuid->bytes[At] = static_cast<char>(0xf0 * Ordinal + At);
  return enter("cuDeviceGetUuid");
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *Mode) {
  std::swap(*Mode, CaptureMode);
  return CUDA_SUCCESS;
}
CUresult cuFuncGetModule(CUmodule *Owner, CUfunction Function) {
  *Owner =
      reinterpret_cast<CUmodule>(reinterpret_cast<Kernel *>(Function)->Owner);
  return enter("cuFuncGetModule");
}
CUresult cuModuleGetGlobal(CUdeviceptr *Address, size_t *, CUmodule Owner,
                           const char *Name) {
  const auto *Holder = reinterpret_cast<Module *>(Owner);
  if (isSet("MOCK_PLAIN", "1") ||
      (isLoaded(Holder) && !defines(Holder, Name)) ||
      !std::strcmp(Name, SDCOPT_GLOBAL_WORDS_SYMBOL))
    return CUDA_ERROR_NOT_FOUND;
  if (std::strstr(Name, "__sdcopt_facts"))
    return isLoaded(Holder) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
  if (std::strstr(Name, "__sdcopt_name") ||
      std::strstr(Name, "__sdcopt_protects"))
    return CUDA_SUCCESS;
  Variables &Own = variablesOf(reinterpret_cast<Module *>(Owner));
  const std::map<std::string, void *> Known = {
      {SDCOPT_MAILBOX_SYMBOL, static_cast<void *>(&Own.Box)},
      {SDCOPT_WORDS_SYMBOL, Own.Words}};
  *Address = reinterpret_cast<CUdeviceptr>(Known.at(Name));
  return enter("cuModuleGetGlobal");
}
CUresult cuMemHostRegister(void *Page, size_t, unsigned) {
  const std::lock_guard<std::mutex> Lock(device().Turn);
  device().MappedIn[Page] = context();
  return enter("cuMemHostRegister");
}
CUresult cuMemHostGetDevicePointer(CUdeviceptr *Address, void *Page, unsigned) {
  *Address = reinterpret_cast<CUdeviceptr>(Page);
  return enter("cuMemHostGetDevicePointer");
}
CUresult cuStreamCreate(CUstream *Stream, unsigned Flags) {
  require(Flags == CU_STREAM_NON_BLOCKING, "the stream does not block");
  *Stream = reinterpret_cast<CUstream>(&device());
  return enter("cuStreamCreate");
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr To, const void *From, size_t Bytes,
                           CUstream Stream) {
  require(!isCaptured(Stream), "no copy joins a capture");
  std::memcpy(reinterpret_cast<void *>(To), From, Bytes);
  return enter("cuMemcpyHtoDAsync");
}
CUresult cuStreamWriteValue64(CUstream Stream, CUdeviceptr To, cuuint64_t Value,
                              unsigned) {
  require(!isCaptured(Stream), "no write joins a capture");
  const CUresult Status = enter("cuStreamWriteValue64");
  if (!Status)
    std::memcpy(reinterpret_cast<void *>(To), &Value, sizeof Value);
  return Status;
}
CUresult cuStreamIsCapturing(CUstream Stream, CUstreamCaptureStatus *Status) {
  *Status = static_cast<CUstreamCaptureStatus>(isCaptured(Stream));
  return CUDA_SUCCESS;
}
CUresult cuStreamGetId(CUstream Stream, unsigned long long *Id) {
  *Id = reinterpret_cast<unsigned long long>(Stream);
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned *, int *IsActive) {
  *IsActive = 1;
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRetain(CUcontext *Handle, CUdevice Ordinal) {
  *Handle = reinterpret_cast<CUcontext>(&device().Contexts[Ordinal]);
  return CUDA_SUCCESS;
}
CUresult cuCtxGetCurrent(CUcontext *Handle) {
  *Handle = nullptr;
  return HasContext ? cuDevicePrimaryCtxRetain(Handle, Current) : CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext Handle) {
  makeCurrent(Handle == reinterpret_cast<CUcontext>(&device().Contexts[1]));
  HasContext = Handle;
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
// Only the first release calls this.
CUresult cuStreamSynchronize(CUstream) { return enter("cuStreamSynchronize"); }
CUresult cuStreamDestroy(CUstream) { return enter("cuStreamDestroy"); }

void **__cudaRegisterFatBinary(void *) {
  return reinterpret_cast<void **>(new Module);
}
void __cudaRegisterFunction(void **Owner, const char *Symbol, char *,
                            const char *Name) {
  auto *Added = new Kernel{reinterpret_cast<Module *>(Owner), Name};
  device().Kernels[Symbol] = device().Kernels[Added] = Added;
}
void __cudaRegisterVar() {}
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaInitModule() {}

unsigned __cudaPushCallConfiguration(dim3 Grid, dim3 Block, size_t,
                                     void *Stream) {
  PushedStream = Stream;
  PushedGrid = Grid;
  PushedBlock = Block;
  return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3 *Grid, dim3 *Block, size_t *Shared,
                                       void **Stream) {
  *Shared = 0;
  *Stream = PushedStream;
  *Grid = PushedGrid;
  *Block = PushedBlock;
  return cudaSuccess;
}

cudaError_t cudaGetKernel(cudaKernel_t *Handle, const void *Symbol) {
  *Handle = reinterpret_cast<cudaKernel_t>(device().Kernels.at(Symbol));
  return cudaSuccess;
}
cudaError_t __cudaGetKernel(cudaKernel_t *Handle, const void *Symbol) {
  return cudaGetKernel(Handle, Symbol);
}
cudaError_t cudaGetFuncBySymbol(cudaFunction_t *Function, const void *Symbol) {
  HasContext = true;
  *Function = reinterpret_cast<cudaFunction_t>(device().Kernels.at(Symbol));
  require(*Function != Symbol, "only host functions are looked up");
  return cudaSuccess;
}

#define MOCK_LAUNCH(Name)                                                      \
  cudaError_t Name(const void *What, dim3 Grid, dim3 Block, void **Values,     \
                   size_t, cudaStream_t Stream) {                              \
    return launch(What, Grid.x * Block.x, Values, Stream);                     \
  }
#define MOCK_LAUNCH_WITH_CONFIG(Name)                                          \
  cudaError_t Name(const cudaLaunchConfig_t *Config, const void *What,         \
                   void **Values) {                                            \
    return launch(What, Config->gridDim.x * Config->blockDim.x, Values,        \
                  Config->stream);                                             \
  }
MOCK_LAUNCH(__cudaLaunchKernel)
MOCK_LAUNCH(__cudaLaunchKernel_ptsz)
MOCK_LAUNCH(cudaLaunchKernel)
MOCK_LAUNCH(cudaLaunchKernel_ptsz)
MOCK_LAUNCH(cudaLaunchCooperativeKernel)
MOCK_LAUNCH(cudaLaunchCooperativeKernel_ptsz)
MOCK_LAUNCH_WITH_CONFIG(cudaLaunchKernelExC)
MOCK_LAUNCH_WITH_CONFIG(cudaLaunchKernelExC_ptsz)

cudaError_t cudaDeviceReset() {
  device().Contexts[Current] += 2;
  HasContext = false;
  return cudaSuccess;
}
// What launches.cu would read back if its kernel had run.
cudaError_t cudaMemcpy(void *To, const void *, size_t Bytes,
                       cudaMemcpyKind Kind) {
  if (Kind != cudaMemcpyDeviceToHost)
    return cudaSuccess;
  for (size_t At = 0; device().Ran && At < Bytes / sizeof(int); ++At)
    static_cast<int *>(To)[At] = static_cast<int>(At) * 3 + 1;
  return cudaSuccess;
}
cudaError_t cudaGetLastError() {
  const cudaError_t Last = LastError;
  LastError = cudaSuccess;
  return Last;
}
cudaError_t cudaSetDevice(int Ordinal) {
  if (Ordinal != 0 && Ordinal != 1)
    return LastError = cudaErrorInvalidDevice;
  Current = Ordinal;
  return cudaSuccess;
}
const char *cudaGetErrorString(cudaError_t) { return "an error of the mock"; }
cudaError_t cudaMalloc(void **, size_t) { return cudaSuccess; }
cudaError_t cudaStreamCreate(cudaStream_t *Stream) {
  *Stream = reinterpret_cast<cudaStream_t>(new int);
  return cudaSuccess;
}

MOCK_ALIAS(cudaMemcpy, _ptds)

} // extern "C"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
