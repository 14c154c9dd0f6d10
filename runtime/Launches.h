// Puts the runtime in front of CUDA's launch calls, in this translation unit.
//
// Each call gets a gnu_inline body, which every caller takes in, even one that
// stands earlier in the file, while the symbol still means CUDA's function. So
// a unit that launches nothing gains no code. `#pragma redefine_extname` would
// not do: clang ignores it after the first use.
#ifndef SDCOPT_RUNTIME_LAUNCHES_H
#define SDCOPT_RUNTIME_LAUNCHES_H

#include "runtime/Arming.h"

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier)
// NOLINTBEGIN(readability-identifier-naming)

// The pointer is volatile, or the call through it would be inlined in turn.
#define SDCOPT_WRAP(Name, Parameters, Before, Arguments, After)                \
  extern "C" {                                                                 \
  extern inline                                                                \
      __attribute__((gnu_inline, always_inline, artificial,                    \
                     no_instrument_function)) cudaError_t Name Parameters {    \
    cudaError_t(*volatile Real) Parameters = Name;                             \
    Before;                                                                    \
    const cudaError_t Status = Real Arguments;                                 \
    After;                                                                     \
    return Status;                                                             \
  }                                                                            \
  }

#define SDCOPT_WRAP_USE(Name, Parameters, Arguments, Kernel)                   \
  SDCOPT_WRAP(Name, Parameters, sdcopt_runtime_v2::armKernel(Kernel, nullptr), \
              Arguments, )

// With a per-thread default stream launches use the _ptsz names, and CUDA's
// header has bodies of its own for the others.
#ifdef SDCOPT_PER_THREAD_STREAM
#define SDCOPT_WRAP_ON_STREAM(Name, Parameters, Before, Arguments)             \
  SDCOPT_WRAP(Name##_ptsz, Parameters, Before, Arguments, )
#define SDCOPT_DEFAULT_STREAM 2
#else
#define SDCOPT_WRAP_ON_STREAM(Name, Parameters, Before, Arguments)             \
  SDCOPT_WRAP(Name, Parameters, Before, Arguments, )
#define SDCOPT_DEFAULT_STREAM 1
#endif

/// As the driver knows it.
#define SDCOPT_STREAM(Stream)                                                  \
  (Stream ? Stream : reinterpret_cast<cudaStream_t>(SDCOPT_DEFAULT_STREAM))

#define SDCOPT_WRAP_GRID_LAUNCH(Name, KernelType)                              \
  SDCOPT_WRAP_ON_STREAM(                                                       \
      Name,                                                                    \
      (KernelType Kernel, dim3 Grid, dim3 Block, void **Values,                \
       size_t SharedBytes, cudaStream_t Stream),                               \
      sdcopt_runtime_v2::armKernel(Kernel, SDCOPT_STREAM(Stream)),             \
      (Kernel, Grid, Block, Values, SharedBytes, Stream))

#define SDCOPT_WRAP_LOOKUP(Name)                                               \
  SDCOPT_WRAP(Name, (struct CUkern_st * *Handle, const void *Symbol), ,        \
              (Handle, Symbol),                                                \
              if (Status == cudaSuccess)                                       \
                  sdcopt_runtime_v2::rememberHandle(*Handle, Symbol))

// <<<>>> is the first two in CUDA 13, and cudaLaunchKernel in CUDA 12.
SDCOPT_WRAP_LOOKUP(__cudaGetKernel)
SDCOPT_WRAP_GRID_LAUNCH(__cudaLaunchKernel, struct CUkern_st *)

SDCOPT_WRAP_LOOKUP(cudaGetKernel)
SDCOPT_WRAP_GRID_LAUNCH(cudaLaunchKernel, const void *)
SDCOPT_WRAP_GRID_LAUNCH(cudaLaunchCooperativeKernel, const void *)
SDCOPT_WRAP_ON_STREAM(
    cudaLaunchKernelExC,
    (const cudaLaunchConfig_t *Config, const void *Kernel, void **Values),
    if (Config)
        sdcopt_runtime_v2::armKernel(Kernel, SDCOPT_STREAM(Config->stream)),
    (Config, Kernel, Values))
// With a per-thread default stream too, CUDA's header ends by calling this one.
SDCOPT_WRAP(cudaGraphLaunch, (cudaGraphExec_t Graph, cudaStream_t Stream),
            sdcopt_runtime_v2::armGraph(
                Stream ? Stream : reinterpret_cast<cudaStream_t>(1)),
            (Graph, Stream), )

SDCOPT_WRAP_USE(cudaGraphAddKernelNode,
                (cudaGraphNode_t * Node, cudaGraph_t Graph,
                 const cudaGraphNode_t *Needs, size_t Count,
                 const cudaKernelNodeParams *Launch),
                (Node, Graph, Needs, Count, Launch),
                Launch ? Launch->func : nullptr)
SDCOPT_WRAP_USE(cudaGraphKernelNodeSetParams,
                (cudaGraphNode_t Node, const cudaKernelNodeParams *Launch),
                (Node, Launch), Launch ? Launch->func : nullptr)
SDCOPT_WRAP_USE(cudaGraphExecKernelNodeSetParams,
                (cudaGraphExec_t Graph, cudaGraphNode_t Node,
                 const cudaKernelNodeParams *Launch),
                (Graph, Node, Launch), Launch ? Launch->func : nullptr)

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
SDCOPT_WRAP_USE(cudaGraphExecNodeSetParams,
                (cudaGraphExec_t Graph, cudaGraphNode_t Node,
                 cudaGraphNodeParams *Any),
                (Graph, Node, Any), SDCOPT_KERNEL_IN(Any))
#endif

// NOLINTEND(readability-identifier-naming)
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier)

#endif
