// The library that CUDA_INJECTION64_PATH loads into each process of a program
// to time its kernels. It reads CUPTI's records, so it neither waits for
// kernels nor shares a clock with the runtime.
#include "measure/timer/Protocol.h"
#include "runtime/Score.h"

#include <atomic>
#include <cstdlib>
#include <cupti.h>
#include <dlfcn.h>
#include <fstream>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <unistd.h>
#include <utility>

namespace sdc::timer {
namespace {

using sdcopt_runtime_v2::SampleJudges;

struct Timer {
  void *Cupti = nullptr;
  /// The start of this process's paths.
  std::string Stem;
  uint64_t Limit = 0;
  std::atomic<uint64_t> Launches = 0, Modules = 0;
  std::mutex Writing;
  std::map<uint32_t, std::string_view> Rehearsed;

  void write(const std::string &Ending, std::string_view Text) {
    const std::scoped_lock Hold(Writing);
    std::ofstream(Stem + Ending, std::ios::app | std::ios::binary) << Text;
  }

  /// The kernel that the stream has rehearsed last, which is Name unless that
  /// is empty. CUPTI never frees names.
  std::string_view rehearsedIn(uint32_t Stream, std::string_view Name) {
    const std::scoped_lock Hold(Writing);
    std::string_view &Last =
        Rehearsed.try_emplace(Stream, SDCOPT_COMPARE_SYMBOL).first->second;
    return Last = Name.empty() ? Last : Name;
  }
};

/// Never destroyed: records go on arriving while the program exits.
Timer &timer() {
  static Timer *const Only = new Timer;
  return *Only;
}

#define SDC_CUPTI(Name)                                                        \
  reinterpret_cast<decltype(&(Name))>(dlsym(timer().Cupti, #Name))

/// The comparison that ends a rehearsal counts as its one launch. That of a
/// sample of blocks counts as none, since a plain launch follows.
bool isPartOfRehearsal(std::string_view Kernel) {
  return Kernel.find("sdc_rehearsed") != Kernel.npos;
}

void CUPTIAPI lendBuffer(uint8_t **Buffer, size_t *Bytes, size_t *MostRecords) {
  *Bytes = size_t{1} << 20;
  *Buffer = static_cast<uint8_t *>(std::malloc(*Bytes));
  *MostRecords = 0;
}

void CUPTIAPI takeBuffer(CUcontext, uint32_t, uint8_t *Buffer, size_t,
                         size_t Filled) {
  static const auto Next = SDC_CUPTI(cuptiActivityGetNextRecord);
  std::map<std::string_view, std::pair<uint64_t, uint64_t>> ByKernel;
  for (CUpti_Activity *Record = nullptr;
       Next(Buffer, Filled, &Record) == CUPTI_SUCCESS;)
    // Later versions of the record only add to this one.
    if (const auto &Kernel = *reinterpret_cast<CUpti_ActivityKernel9 *>(Record);
        Record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && Kernel.start &&
        Kernel.end >= Kernel.start) {
      std::string_view Name = Kernel.name;
      const bool IsPart = isPartOfRehearsal(Name),
                 Judges = Name == SDCOPT_COMPARE_SYMBOL;
      if (IsPart || Judges)
        Name = timer().rehearsedIn(Kernel.streamId, IsPart ? Name : "");
      auto &[Launches, Nanoseconds] = ByKernel[Name];
      Launches += !IsPart && !(Judges && Kernel.blockX == SampleJudges);
      Nanoseconds += Kernel.end - Kernel.start;
    }
  std::string Lines;
  for (const auto &[Name, Sum] : ByKernel)
    Lines += std::to_string(Sum.first) + " " + std::to_string(Sum.second) +
             " " + std::string(Name) + "\n";
  timer().write(TimesEnding, Lines);
  std::free(Buffer);
}

void flush() {
  cuCtxSynchronize();
  SDC_CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

/// False for the calls that follow the first of a rehearsal.
bool beginsLaunch(CUpti_CallbackId Id, const CUpti_CallbackData &Call) {
  thread_local bool GoesOn = false;
  if (Id != CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx || !Call.symbolName)
    return !std::exchange(GoesOn, false);
  const CUlaunchConfig &Config =
      *static_cast<const cuLaunchKernelEx_params *>(Call.functionParams)
           ->config;
  return !std::exchange(
      GoesOn, isPartOfRehearsal(Call.symbolName) ||
                  (std::string_view(Call.symbolName) == SDCOPT_COMPARE_SYMBOL &&
                   Config.blockDimX == SampleJudges));
}

void CUPTIAPI onEvent(void *, CUpti_CallbackDomain Domain, CUpti_CallbackId Id,
                      const void *Details) {
  Timer &Own = timer();
  if (Domain == CUPTI_CB_DOMAIN_RESOURCE) {
    const auto &Module = *static_cast<const CUpti_ModuleResourceData *>(
        static_cast<const CUpti_ResourceData *>(Details)->resourceDescriptor);
    if (const std::string_view Image(Module.pCubin, Module.cubinSize);
        Image.find("__sdcopt_mark") != Image.npos)
      Own.write("-" + std::to_string(Own.Modules++) + ModuleEnding, Image);
    return;
  }
  const auto &Call = *static_cast<const CUpti_CallbackData *>(Details);
  if (Call.callbackSite != CUPTI_API_ENTER)
    return;
  if (Domain == CUPTI_CB_DOMAIN_RUNTIME_API &&
      Id == CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020)
    return flush();
  if (!beginsLaunch(Id, Call) || Own.Launches++ != Own.Limit)
    return;
  flush();
  Own.write(StoppedEnding, "");
  _exit(0);
}

bool subscribe() {
  const auto Enable = SDC_CUPTI(cuptiEnableCallback);
  CUpti_SubscriberHandle Handle = nullptr;
  if (SDC_CUPTI(cuptiSubscribe)(&Handle, onEvent, nullptr) != CUPTI_SUCCESS)
    return false;
  Enable(1, Handle, CUPTI_CB_DOMAIN_RESOURCE,
         CUPTI_CBID_RESOURCE_MODULE_LOADED);
  Enable(1, Handle, CUPTI_CB_DOMAIN_RUNTIME_API,
         CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020);
  for (const CUpti_CallbackId Launch :
       {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz,
        CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch,
        CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz})
    Enable(timer().Limit > 0, Handle, CUPTI_CB_DOMAIN_DRIVER_API, Launch);
  return SDC_CUPTI(cuptiActivityRegisterCallbacks)(lendBuffer, takeBuffer) ==
             CUPTI_SUCCESS &&
         SDC_CUPTI(cuptiActivityEnable)(
             CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS;
}

void start(const char *Folder, const char *Cupti, const char *Limit) {
  Timer &Own = timer();
  // The ranks of several hosts may share the folder.
  char Host[256] = "";
  gethostname(Host, sizeof Host - 1);
  Own.Stem = std::string(Folder) + "/" + Host + "-" + std::to_string(getpid());
  Own.Limit = std::strtoull(Limit, nullptr, 10);
  Own.Cupti = dlopen(Cupti, RTLD_NOW);
  if (!Own.Cupti)
    return Own.write(ErrorEnding,
                     std::string("cannot load CUPTI: ") + dlerror());
  if (!subscribe())
    return Own.write(ErrorEnding,
                     "CUPTI refuses the timer; is a profiler attached?");
  static const pid_t Owner = getpid();
  std::atexit([] {
    if (getpid() == Owner)
      flush();
  });
}

} // namespace
} // namespace sdc::timer

// NOLINTNEXTLINE(readability-identifier-naming): the driver calls this name.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  using namespace sdc::timer;
  const char *Folder = std::getenv(FolderVariable),
             *Cupti = std::getenv(CuptiVariable),
             *Limit = std::getenv(LimitVariable);
  if (Folder && Cupti && Limit)
    start(Folder, Cupti, Limit);
  return 1;
}
