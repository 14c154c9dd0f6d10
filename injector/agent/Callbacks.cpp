// The library that CUDA_INJECTION64_PATH loads into an unmodified program. It
// follows the program's allocations, modules and launches through CUPTI.
#include "injector/agent/Graphs.h"
#include "injector/agent/Launches.h"
#include "support/Files.h"

#include "llvm/Support/SaveAndRestore.h"

#include <csignal>
#include <cupti.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <mutex>
#include <sys/prctl.h>
#include <unistd.h>

using namespace llvm;

namespace sdc::agent {
namespace {

struct Agent {
  explicit Agent(const Job &Work)
      : MessagesPath(Work.messagesPath()), Types(Work.Known.Asked.OutputTypes),
        JobWorker(
            (Work.Known.Asked.Model == FaultModel::Defect ? makeDefectWorker
             : Work.Guarded.IsWanted ? makeWholeProgramWorker
                                     : makeReplayWorker)(Work, Watched)) {}

  void add(CUcontext Context, uint64_t Address, uint64_t Size,
           bool IsOnHost = false) {
    ElementType Type = ElementType::Unknown;
    if (!IsOnHost && !Types.empty())
      Type = Types[std::min(Allocated++, Types.size() - 1)];
    if (Size)
      Watched.Allocations[Address] = {{Address, Size}, Type, IsOnHost, Context};
  }

  /// Of a program's processes, the first to launch a kernel takes the job.
  bool claim() {
    if (HasJob)
      return *HasJob;
    const int File =
        open(MessagesPath.c_str(), O_CREAT | O_EXCL | O_WRONLY, 0600);
    HasJob = File >= 0;
    if (File < 0)
      return false;
    close(File);
    // Left running, it would append rows to a campaign that has been resumed.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return true;
  }

  std::mutex Lock;
  const std::string MessagesPath;
  std::optional<bool> HasJob;
  std::vector<ElementType> Types;
  size_t Allocated = 0;
  Program Watched;
  Graphs Instances;
  std::unique_ptr<Worker> JobWorker;
};

/// The driver calls that the agent makes are not the program's.
thread_local bool InsideAgent = false;
thread_local bool Replaced = false;

uint64_t addressOf(const void *Pointer) {
  return reinterpret_cast<uint64_t>(Pointer);
}

// Per-thread-stream variants take the same parameters as the plain calls.
void afterCall(Agent &A, CUpti_CallbackId Id, const CUpti_CallbackData &Data) {
  const auto AddSimple = [&](const auto &P) {
    A.add(Data.context, *P.dptr, P.bytesize);
  };
  auto &Allocations = A.Watched.Allocations;
  switch (Id) {
  case CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2:
    return AddSimple(as<cuMemAlloc_v2_params>(Data));
  case CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged:
    return AddSimple(as<cuMemAllocManaged_params>(Data));
  case CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync:
  case CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync_ptsz:
    return AddSimple(as<cuMemAllocAsync_params>(Data));
  case CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync:
  case CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync_ptsz:
    return AddSimple(as<cuMemAllocFromPoolAsync_params>(Data));
  case CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2: {
    const auto &P = as<cuMemAllocPitch_v2_params>(Data);
    return A.add(Data.context, *P.dptr, *P.pPitch * P.Height);
  }
  case CUPTI_DRIVER_TRACE_CBID_cuMemMap: {
    const auto &P = as<cuMemMap_params>(Data);
    return A.add(Data.context, P.ptr, P.size);
  }
  case CUPTI_DRIVER_TRACE_CBID_cuMemUnmap: {
    const auto &P = as<cuMemUnmap_params>(Data);
    Allocations.erase(Allocations.lower_bound(P.ptr),
                      Allocations.lower_bound(P.ptr + P.size));
    break;
  }
  case CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc: {
    const auto &P = as<cuMemHostAlloc_params>(Data);
    return A.add(Data.context, addressOf(*P.pp), P.bytesize, true);
  }
  case CUPTI_DRIVER_TRACE_CBID_cuMemAllocHost_v2: {
    const auto &P = as<cuMemAllocHost_v2_params>(Data);
    return A.add(Data.context, addressOf(*P.pp), P.bytesize, true);
  }
  case CUPTI_DRIVER_TRACE_CBID_cuMemHostRegister_v2: {
    const auto &P = as<cuMemHostRegister_v2_params>(Data);
    return A.add(Data.context, addressOf(P.p), P.bytesize, true);
  }
  case CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2:
    Allocations.erase(as<cuMemFree_v2_params>(Data).dptr);
    break;
  case CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync:
  case CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync_ptsz:
    Allocations.erase(as<cuMemFreeAsync_params>(Data).dptr);
    break;
  case CUPTI_DRIVER_TRACE_CBID_cuMemFreeHost:
    Allocations.erase(addressOf(as<cuMemFreeHost_params>(Data).p));
    break;
  case CUPTI_DRIVER_TRACE_CBID_cuMemHostUnregister:
    Allocations.erase(addressOf(as<cuMemHostUnregister_params>(Data).p));
    break;
  case CUPTI_DRIVER_TRACE_CBID_cuTexObjectCreate:
    A.Watched.Textures.insert(*as<cuTexObjectCreate_params>(Data).pTexObject);
    break;
  case CUPTI_DRIVER_TRACE_CBID_cuTexObjectDestroy:
    A.Watched.Textures.erase(as<cuTexObjectDestroy_params>(Data).texObject);
    break;
  default:
    A.Instances.follow(Id, Data);
  }
}

void beforeCall(Agent &A, CUpti_CallbackId Id, const CUpti_CallbackData &Data) {
  const auto Free = [&](uint64_t Address) {
    if (const auto Found = A.Watched.Allocations.find(Address);
        Found != A.Watched.Allocations.end())
      A.JobWorker->onFree(Found->second);
  };
  switch (Id) {
  case CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2:
    return Free(as<cuMemFree_v2_params>(Data).dptr);
  case CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync:
  case CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync_ptsz:
    return Free(as<cuMemFreeAsync_params>(Data).dptr);
  case CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset:
  case CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2:
  case CUPTI_DRIVER_TRACE_CBID_cuCtxDestroy_v2:
    return A.JobWorker->onEnd();
  default:
    break;
  }
  if (Graphs::isLaunch(Id) && A.claim())
    if (Error Failure =
            A.Instances.launch(Data, *A.JobWorker).moveInto(Replaced))
      A.JobWorker->stop(std::move(Failure));
  const std::optional<Launch> Call = decodeLaunch(Id, Data);
  if (!Call || !A.claim())
    return;
  // The types are for the program's allocations, and scores are none of those.
  if (Call->Rehearsal && !Call->continuesRehearsal() && A.Allocated)
    --A.Allocated;
  if (const std::optional<Launch> Other = A.JobWorker->onLaunch(*Call)) {
    replaceLaunch(Id, Data, *Other);
    Replaced = true;
  }
}

void onResource(Agent &A, CUpti_CallbackId Id, const CUpti_ResourceData &Data) {
  if (Id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    const auto &M =
        *static_cast<CUpti_ModuleResourceData *>(Data.resourceDescriptor);
    if (const StringRef Image(M.pCubin, M.cubinSize);
        !is_contained(A.Watched.Cubins, Image))
      A.Watched.Cubins.push_back(Image.str());
  } else if (Id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    std::erase_if(A.Watched.Allocations, [&](const auto &Entry) {
      return Entry.second.Context == Data.context;
    });
    A.Watched.Textures.clear();
    A.JobWorker->onContextDestroyed(Data.context);
  }
}

void CUPTIAPI onEvent(void *Self, CUpti_CallbackDomain Domain,
                      CUpti_CallbackId Id, const void *Details) {
  if (InsideAgent)
    return;
  Agent &A = *static_cast<Agent *>(Self);
  const SaveAndRestore Inside(InsideAgent, true);
  // While one thread's launch is replayed, the others wait at their next call.
  const std::scoped_lock Hold(A.Lock);
  if (Domain == CUPTI_CB_DOMAIN_RESOURCE)
    return onResource(A, Id, *static_cast<const CUpti_ResourceData *>(Details));
  const auto &Data = *static_cast<const CUpti_CallbackData *>(Details);
  if (Data.callbackSite == CUPTI_API_ENTER) {
    beforeCall(A, Id, Data);
  } else if (std::exchange(Replaced, false)) {
    A.JobWorker->onReplaced(Data.context);
  } else if (Data.functionReturnValue &&
             *static_cast<CUresult *>(Data.functionReturnValue) ==
                 CUDA_SUCCESS) {
    afterCall(A, Id, Data);
  }
}

Error subscribe(Agent &A, const std::string &Library) {
  void *Cupti = dlopen(Library.c_str(), RTLD_NOW);
  if (!Cupti)
    return fail(Twine("cannot load CUPTI: ") + dlerror());
  const auto Subscribe = reinterpret_cast<decltype(&cuptiSubscribe)>(
      dlsym(Cupti, "cuptiSubscribe"));
  const auto Enable = reinterpret_cast<decltype(&cuptiEnableDomain)>(
      dlsym(Cupti, "cuptiEnableDomain"));
  CUpti_SubscriberHandle Handle = nullptr;
  if (!Subscribe || !Enable ||
      Subscribe(&Handle, onEvent, &A) != CUPTI_SUCCESS ||
      Enable(1, Handle, CUPTI_CB_DOMAIN_RESOURCE) != CUPTI_SUCCESS ||
      Enable(1, Handle, CUPTI_CB_DOMAIN_DRIVER_API) != CUPTI_SUCCESS)
    return fail("CUPTI refuses the injector; is a profiler attached?");
  return Error::success();
}

Error start(const char *JobPath) {
  SDC_TRY(Text, readFile(JobPath));
  SDC_TRY(Work, readJson(Text, JobPath, [](const Json &J) -> Expected<Job> {
            return J.get<Job>();
          }));
  // Never destroyed: callbacks go on arriving while the program exits.
  static Agent *const A = new Agent(Work);
  static const pid_t Owner = getpid();
  std::atexit([] {
    if (getpid() != Owner)
      return;
    const SaveAndRestore Inside(InsideAgent, true);
    const std::scoped_lock Hold(A->Lock);
    A->JobWorker->onEnd();
  });
  if (Error Failure = subscribe(*A, Work.Cupti))
    A->JobWorker->stop(std::move(Failure));
  return Error::success();
}

} // namespace
} // namespace sdc::agent

// NOLINTNEXTLINE(readability-identifier-naming): the driver calls this name.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  if (const char *JobPath = getenv(sdc::JobVariable))
    if (Error Failure = sdc::agent::start(JobPath))
      errs() << "sdctool: error: " << toString(std::move(Failure)) << '\n';
  return 1;
}
