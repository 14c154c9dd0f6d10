#include "injector/agent/Launches.h"

#include "runtime/Steps.h"
#include "support/VersionNames.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace sdc::agent {

CUresult Launch::start(CUfunction Code, CUstream In) const {
  SmallVector<CUlaunchAttribute, 2> Attributes;
  if (Cooperative)
    Attributes.push_back(
        {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = 1}});
  if (Cluster[0])
    Attributes.push_back(
        {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
         .value = {.clusterDim = {Cluster[0], Cluster[1], Cluster[2]}}});
  const CUlaunchConfig Config{
      Grid[0],           Grid[1],
      Grid[2],           Block[0],
      Block[1],          Block[2],
      DynamicShared,     In,
      Attributes.data(), static_cast<unsigned>(Attributes.size())};
  return cuLaunchKernelEx(&Config, Code, Arguments, Extra);
}

Launch Launch::judging() const {
  return {Context,
          Judge,
          Kernel,
          SDCOPT_COMPARE_SYMBOL,
          {blocksOfJudges(*Rehearsal), 1, 1},
          {judgesPerBlock(*Rehearsal), 1, 1}};
}

CUresult
Launch::forEachStep(uint64_t Box,
                    function_ref<CUresult(const Launch &)> Visit) const {
  if (!Rehearsal)
    return Visit(*this);
  sdcopt_runtime_v2::Cue &Given = *Rehearsal;
  const SaveAndRestore Kept(Given);
  Given.Box = reinterpret_cast<void *>(Box);
  Given.Name = reinterpret_cast<void *>(Box + offsetof(RehearsalBox, Name));
  Given.Doubt = reinterpret_cast<void *>(Box + offsetof(RehearsalBox, Doubt));
  Launch Step = *this;
  for (unsigned Number = 0; takeStep(Given, Number); ++Number) {
    Step.Grid[0] = Given.Part[0] + Given.Shift;
    if (const CUresult Status = Visit(Step))
      return Status;
  }
  void *Argument = &Given;
  Step = judging();
  Step.Arguments = &Argument;
  return Visit(Step);
}

uint64_t Launch::threadsOfAllSteps() const {
  uint64_t Sum = 0;
  forEachStep(0, [&](const Launch &Step) {
    Sum += Step.threads();
    return CUDA_SUCCESS;
  });
  return Sum;
}

static void findRehearsal(Launch &Call) {
  size_t Count = 0, Offset = 0, Bytes = 0;
  while (cuFuncGetParamInfo(Call.Function, Count, &Offset, &Bytes) ==
         CUDA_SUCCESS)
    ++Count;
  CUmodule Module = nullptr;
  if (Count && cuFuncGetModule(&Module, Call.Function) == CUDA_SUCCESS &&
      cuModuleGetFunction(&Call.Judge, Module, SDCOPT_COMPARE_SYMBOL) ==
          CUDA_SUCCESS)
    Call.Rehearsal =
        static_cast<sdcopt_runtime_v2::Cue *>(Call.Arguments[Count - 1]);
  else
    Call.Obstacle = "the parts of its rehearsal cannot be found";
}

void identify(Launch &Call, CUfunction Handle) {
  // The runtime passes a CUkernel, and the driver API's users a CUfunction.
  if (cuKernelGetFunction(&Call.Function, reinterpret_cast<CUkernel>(Handle)))
    Call.Function = Handle;
  for (const auto [Axis, Size] : enumerate(Call.Cluster)) {
    int Required = 0;
    cuFuncGetAttribute(&Required,
                       static_cast<CUfunction_attribute>(
                           CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + Axis),
                       Call.Function);
    Size = Required;
  }
  const auto [Kernel, Kind] = splitVersion(Call.Entry);
  Call.Kernel = Kernel;
  if (Kind == Version::Rehearsed)
    findRehearsal(Call);
}

void takeAttribute(Launch &Call, const CUlaunchAttribute &Given) {
  Call.Cooperative |=
      Given.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && Given.value.cooperative;
  if (const auto &Size = Given.value.clusterDim;
      Given.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && Size.x)
    Call.Cluster = {Size.x, Size.y, Size.z};
}

template <typename Shape>
static Launch launchOf(const Shape &S, CUfunction Handle, void **Arguments,
                       void **Extra, const CUpti_CallbackData &Data) {
  Launch Call{.Context = Data.context,
              .Entry = Data.symbolName ? Data.symbolName : "",
              .Grid = {S.gridDimX, S.gridDimY, S.gridDimZ},
              .Block = {S.blockDimX, S.blockDimY, S.blockDimZ},
              .DynamicShared = S.sharedMemBytes,
              .Arguments = Arguments,
              .Extra = Extra};
  identify(Call, Handle);
  const bool PerThread =
      !S.hStream && StringRef(Data.functionName).ends_with("_ptsz");
  CUstreamCaptureStatus Capture = CU_STREAM_CAPTURE_STATUS_NONE;
  Call.Stream = PerThread ? CU_STREAM_PER_THREAD : S.hStream;
  cuStreamIsCapturing(Call.Stream, &Capture);
  Call.IsCaptured = Capture != CU_STREAM_CAPTURE_STATUS_NONE;
  if (Call.IsCaptured)
    Call.Obstacle = "it is captured into a CUDA graph";
  return Call;
}

std::optional<Launch> decodeLaunch(CUpti_CallbackId Id,
                                   const CUpti_CallbackData &Data) {
  switch (Id) {
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel:
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz: {
    const auto &P = as<cuLaunchKernel_params>(Data);
    return launchOf(P, P.f, P.kernelParams, P.extra, Data);
  }
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel:
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz: {
    const auto &P = as<cuLaunchCooperativeKernel_params>(Data);
    Launch Call = launchOf(P, P.f, P.kernelParams, nullptr, Data);
    Call.Cooperative = true;
    return Call;
  }
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx:
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz: {
    const auto &P = as<cuLaunchKernelEx_params>(Data);
    Launch Call = launchOf(*P.config, P.f, P.kernelParams, P.extra, Data);
    for (const CUlaunchAttribute &A :
         ArrayRef(P.config->attrs, P.config->numAttrs))
      takeAttribute(Call, A);
    return Call;
  }
  default:
    return std::nullopt;
  }
}

static void reshape(auto &Shape, const Launch &Other) {
  std::tie(Shape.gridDimX, Shape.gridDimY, Shape.gridDimZ) =
      std::tuple_cat(Other.Grid);
  std::tie(Shape.blockDimX, Shape.blockDimY, Shape.blockDimZ) =
      std::tuple_cat(Other.Block);
  Shape.sharedMemBytes = Other.DynamicShared;
}

template <typename Parameters>
static void rewrite(const CUpti_CallbackData &Data, const Launch &Other) {
  auto &P = const_cast<Parameters &>(as<Parameters>(Data));
  P.f = Other.Function;
  P.kernelParams = Other.Arguments;
  if constexpr (requires { P.extra; })
    P.extra = Other.Extra;
  if constexpr (requires { P.config; }) {
    // The configuration is the program's own, and may be used again.
    thread_local CUlaunchConfig Config;
    Config = *P.config;
    reshape(Config, Other);
    // A stand-in is too small for clusters.
    if (Other.Kernel.empty())
      Config.numAttrs = 0;
    P.config = &Config;
  } else {
    reshape(P, Other);
  }
}

void replaceLaunch(CUpti_CallbackId Id, const CUpti_CallbackData &Data,
                   const Launch &Other) {
  if (Id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx ||
      Id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz)
    rewrite<cuLaunchKernelEx_params>(Data, Other);
  else if (Id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel ||
           Id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz)
    rewrite<cuLaunchKernel_params>(Data, Other);
  else
    rewrite<cuLaunchCooperativeKernel_params>(Data, Other);
}

} // namespace sdc::agent
