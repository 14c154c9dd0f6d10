// Puts the runtime in front of CUDA's launch calls, in this translation unit.
//
// Each call gets a gnu_inline body, which every caller takes in, even one that
// stands earlier in the file, while the symbol still means CUDA's function. So
// a unit that launches nothing gains no code. `#pragma redefine_extname` would
// not do: clang ignores it after the first use.
#ifndef SDCOPT_RUNTIME_LAUNCHES_H
#define SDCOPT_RUNTIME_LAUNCHES_H

#include "runtime/Graphs.h"
#include "runtime/Queries.h"

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier)
// NOLINTBEGIN(readability-identifier-naming)

// The pointer is volatile, or the call through it would be inlined in turn.
#define SDCOPT_REPLACE(Result, Name, Parameters, Body)                         \
  extern "C" {                                                                 \
  extern inline                                                                \
      __attribute__((gnu_inline, always_inline, artificial,                    \
                     no_instrument_function)) Result Name Parameters {         \
    Result(*volatile Real) Parameters = Name;                                  \
    Body;                                                                      \
  }                                                                            \
  }

#define SDCOPT_WRAP(Name, Parameters, Before, Arguments, OnSuccess)            \
  SDCOPT_REPLACE(                                                              \
      cudaError_t, Name, Parameters, Before;                                   \
      const cudaError_t Status = Real Arguments;                               \
      if (Status == cudaSuccess) { OnSuccess; } return Status)

#define SDCOPT_WRAP_USE(Name, Parameters, Arguments, Kernel)                   \
  SDCOPT_WRAP(Name, Parameters, sdcopt_runtime_v2::armKernel(Kernel, nullptr), \
              Arguments, )

// With a per-thread default stream launches use the _ptsz names, and CUDA's
// header has bodies of its own for the others.
#ifdef SDCOPT_PER_THREAD_STREAM
#define SDCOPT_REPLACE_ON_STREAM(Name, Parameters, Call)                       \
  SDCOPT_REPLACE(cudaError_t, Name##_ptsz, Parameters, return Call)
#define SDCOPT_DEFAULT_STREAM reinterpret_cast<void *>(2)
#else
#define SDCOPT_REPLACE_ON_STREAM(Name, Parameters, Call)                       \
  SDCOPT_REPLACE(cudaError_t, Name, Parameters, return Call)
#define SDCOPT_DEFAULT_STREAM reinterpret_cast<void *>(1)
#endif

#define SDCOPT_WRAP_GRID_LAUNCH(Name, KernelType, IsCooperative)               \
  SDCOPT_REPLACE_ON_STREAM(                                                    \
      Name,                                                                    \
      (KernelType Kernel, dim3 Grid, dim3 Block, void **Values,                \
       size_t SharedBytes, cudaStream_t Stream),                               \
      sdcopt_runtime_v2::launchGrid(Real, Kernel, Grid, Block, Values,         \
                                    SharedBytes, Stream,                       \
                                    SDCOPT_DEFAULT_STREAM, IsCooperative))

#define SDCOPT_WRAP_LOOKUP(Name)                                               \
  SDCOPT_WRAP(Name, (struct CUkern_st * *Handle, const void *Symbol), ,        \
              (Handle, Symbol),                                                \
              sdcopt_runtime_v2::rememberHandle(*Handle, Symbol))

// The driver defines these for each unit.
#ifndef SDCOPT_KERNELS
#define SDCOPT_KERNELS
#define SDCOPT_RUN_BUDGET -1
#endif
namespace sdcopt_runtime_v2 {
static inline __attribute__((SDCOPT_UNOPTIMISED, SDCOPT_UNINSTRUMENTED)) void
registerInUnit(const void *Symbol, const char *Name) {
  static const KernelRow Rows[] = {SDCOPT_KERNELS{}};
  registerKernel(Symbol, Name, Rows, sizeof Rows / sizeof *Rows - 1,
                 SDCOPT_RUN_BUDGET);
}
} // namespace sdcopt_runtime_v2

SDCOPT_REPLACE(void, __cudaRegisterFunction,
               (void **Module, const char *Symbol, char *Function,
                const char *Name, int Limit, uint3 *Thread, uint3 *Block,
                dim3 *BlockSize, dim3 *GridSize, int *WarpSize),
               sdcopt_runtime_v2::registerInUnit(Symbol, Name);
               Real(Module, Symbol, Function, Name, Limit, Thread, Block,
                    BlockSize, GridSize, WarpSize))

// <<<>>> is the first two in CUDA 13, and cudaLaunchKernel in CUDA 12.
SDCOPT_WRAP_LOOKUP(__cudaGetKernel)
SDCOPT_WRAP_GRID_LAUNCH(__cudaLaunchKernel, struct CUkern_st *, false)

SDCOPT_WRAP_LOOKUP(cudaGetKernel)
SDCOPT_WRAP_GRID_LAUNCH(cudaLaunchKernel, const void *, false)
SDCOPT_WRAP_GRID_LAUNCH(cudaLaunchCooperativeKernel, const void *, true)
SDCOPT_REPLACE_ON_STREAM(
    cudaLaunchKernelExC,
    (const cudaLaunchConfig_t *Config, const void *Kernel, void **Values),
    sdcopt_runtime_v2::launchConfigured(Real, Config, Kernel, Values,
                                        SDCOPT_DEFAULT_STREAM))
// With a per-thread default stream too, CUDA's header ends by calling this one.
SDCOPT_REPLACE(cudaError_t, cudaGraphLaunch,
               (cudaGraphExec_t Instance, cudaStream_t Stream),
               return sdcopt_runtime_v2::launchGraph(Real, Instance, Stream))

SDCOPT_WRAP(cudaFuncGetAttributes,
            (cudaFuncAttributes * Found, const void *Kernel), , (Found, Kernel),
            sdcopt_runtime_v2::tellAttributes(*Found, Kernel))
SDCOPT_WRAP(cudaFuncSetAttribute,
            (const void *Kernel, cudaFuncAttribute Which, int Value), ,
            (Kernel, Which, Value), sdcopt_runtime_v2::preload(Kernel))
SDCOPT_WRAP(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
            (int *Blocks, const void *Kernel, int Threads, size_t Bytes), ,
            (Blocks, Kernel, Threads, Bytes),
            sdcopt_runtime_v2::tellOccupancy(*Blocks, Kernel, Threads, Bytes,
                                             0))
SDCOPT_WRAP(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
            (int *Blocks, const void *Kernel, int Threads, size_t Bytes,
             unsigned Flags),
            , (Blocks, Kernel, Threads, Bytes, Flags),
            sdcopt_runtime_v2::tellOccupancy(*Blocks, Kernel, Threads, Bytes,
                                             Flags))
SDCOPT_WRAP(cudaFuncSetCacheConfig, (const void *Kernel, cudaFuncCache Config),
            , (Kernel, Config),
            sdcopt_runtime_v2::noteCacheConfig(Kernel, Config))
SDCOPT_WRAP(cudaDeviceReset, (), sdcopt_runtime_v2::harvestCurrent(), (), )

SDCOPT_WRAP_USE(cudaGraphAddKernelNode,
                (cudaGraphNode_t * Node, cudaGraph_t Graph,
                 const cudaGraphNode_t *Needs, size_t Count,
                 const cudaKernelNodeParams *Launch),
                (Node, Graph, Needs, Count, Launch),
                Launch ? Launch->func : nullptr)
SDCOPT_WRAP_USE(cudaGraphKernelNodeSetParams,
                (cudaGraphNode_t Node, const cudaKernelNodeParams *Launch),
                (Node, Launch), Launch ? Launch->func : nullptr)

#define SDCOPT_WRAP_INSTANTIATION(Name, Last)                                  \
  SDCOPT_WRAP(Name, (cudaGraphExec_t * Instance, cudaGraph_t Graph, Last How), \
              , (Instance, Graph, How),                                        \
              sdcopt_runtime_v2::noteInstance(*Instance, Graph))
SDCOPT_WRAP_INSTANTIATION(cudaGraphInstantiate, unsigned long long)
SDCOPT_WRAP_INSTANTIATION(cudaGraphInstantiateWithFlags, unsigned long long)
#ifdef SDCOPT_PER_THREAD_STREAM
SDCOPT_WRAP_INSTANTIATION(cudaGraphInstantiateWithParams_ptsz,
                          cudaGraphInstantiateParams *)
#else
SDCOPT_WRAP_INSTANTIATION(cudaGraphInstantiateWithParams,
                          cudaGraphInstantiateParams *)
#endif
SDCOPT_WRAP(cudaGraphExecDestroy, (cudaGraphExec_t Instance),
            sdcopt_runtime_v2::forgetInstance(Instance), (Instance), )
SDCOPT_WRAP(cudaGraphExecUpdate,
            (cudaGraphExec_t Instance, cudaGraph_t Graph,
             cudaGraphExecUpdateResultInfo *Result),
            , (Instance, Graph, Result),
            sdcopt_runtime_v2::mirrorUpdate(Instance, Graph))

// An update of one node is made again in the private instance, if Repeats.
#define SDCOPT_SPREAD(...) __VA_ARGS__
#define SDCOPT_WRAP_UPDATE(Name, Parameters, Arguments, Kernel, Repeats)       \
  SDCOPT_WRAP(Name,                                                            \
              (cudaGraphExec_t Instance, cudaGraphNode_t Node,                 \
               SDCOPT_SPREAD Parameters),                                      \
              if (const void *Named = Kernel)                                  \
                  sdcopt_runtime_v2::armKernel(Named, nullptr),                \
              (Instance, Node, SDCOPT_SPREAD Arguments),                       \
              sdcopt_runtime_v2::Counterpart Other(Instance, Node);            \
              if (Other.Instance && (Repeats)) Other.IsUpdated =               \
                  Real(Other.Instance, Other.Node, SDCOPT_SPREAD Arguments) == \
                  cudaSuccess)
#define SDCOPT_WRAP_SETTING(Name, Type)                                        \
  SDCOPT_WRAP_UPDATE(Name, (Type Value), (Value), nullptr, true)

SDCOPT_WRAP_UPDATE(cudaGraphExecKernelNodeSetParams,
                   (const cudaKernelNodeParams *Launch), (Launch),
                   Launch ? Launch->func : nullptr, !Other.takesPlain(*Launch))
SDCOPT_WRAP_UPDATE(cudaGraphExecChildGraphNodeSetParams, (cudaGraph_t Child),
                   (Child), nullptr, false)
SDCOPT_WRAP_UPDATE(cudaGraphExecMemcpyNodeSetParams1D,
                   (void *To, const void *From, size_t Bytes,
                    cudaMemcpyKind Kind),
                   (To, From, Bytes, Kind), nullptr, true)
SDCOPT_WRAP_UPDATE(cudaGraphExecMemcpyNodeSetParamsToSymbol,
                   (const void *To, const void *From, size_t Bytes,
                    size_t Offset, cudaMemcpyKind Kind),
                   (To, From, Bytes, Offset, Kind), nullptr, true)
SDCOPT_WRAP_UPDATE(cudaGraphExecMemcpyNodeSetParamsFromSymbol,
                   (void *To, const void *From, size_t Bytes, size_t Offset,
                    cudaMemcpyKind Kind),
                   (To, From, Bytes, Offset, Kind), nullptr, true)
SDCOPT_WRAP_SETTING(cudaGraphExecMemcpyNodeSetParams, const cudaMemcpy3DParms *)
SDCOPT_WRAP_SETTING(cudaGraphExecMemsetNodeSetParams, const cudaMemsetParams *)
SDCOPT_WRAP_SETTING(cudaGraphExecHostNodeSetParams, const cudaHostNodeParams *)
SDCOPT_WRAP_SETTING(cudaGraphExecEventRecordNodeSetEvent, cudaEvent_t)
SDCOPT_WRAP_SETTING(cudaGraphExecEventWaitNodeSetEvent, cudaEvent_t)
SDCOPT_WRAP_SETTING(cudaGraphNodeSetEnabled, unsigned)

// The calls for any kind of node came with CUDA 12.2, and changed in 13.
#define SDCOPT_KERNEL_IN(Any)                                                  \
  (Any && Any->type == cudaGraphNodeTypeKernel ? Any->kernel.func : nullptr)
#ifdef SDCOPT_ADD_NODE_TAKES_EDGES
SDCOPT_WRAP_USE(cudaGraphAddNode,
                (cudaGraphNode_t * Node, cudaGraph_t Graph,
                 const cudaGraphNode_t *Needs, const cudaGraphEdgeData *Edges,
                 size_t Count, cudaGraphNodeParams *Any),
                (Node, Graph, Needs, Edges, Count, Any), SDCOPT_KERNEL_IN(Any))
#elif defined SDCOPT_HAS_ADD_NODE
SDCOPT_WRAP_USE(cudaGraphAddNode,
                (cudaGraphNode_t * Node, cudaGraph_t Graph,
                 const cudaGraphNode_t *Needs, size_t Count,
                 cudaGraphNodeParams *Any),
                (Node, Graph, Needs, Count, Any), SDCOPT_KERNEL_IN(Any))
#endif
#ifdef SDCOPT_HAS_ADD_NODE
SDCOPT_WRAP_USE(cudaGraphNodeSetParams,
                (cudaGraphNode_t Node, cudaGraphNodeParams *Any), (Node, Any),
                SDCOPT_KERNEL_IN(Any))
SDCOPT_WRAP_UPDATE(cudaGraphExecNodeSetParams, (cudaGraphNodeParams * Any),
                   (Any), SDCOPT_KERNEL_IN(Any),
                   Any->type == cudaGraphNodeTypeKernel
                       ? !Other.takesPlain(Any->kernel)
                       : Any->type != cudaGraphNodeTypeGraph)
#endif

// NOLINTEND(readability-identifier-naming)
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier)

#endif
