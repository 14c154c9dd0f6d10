// Puts the runtime in front of the driver's calls for graphs. Every call that
// can change an instance must be here, or a private one would go stale.
#include "jit/Kernels.h"
#include "jit/Rebinding.h"

// NOLINTNEXTLINE(misc-use-internal-linkage)
const char sdcopt_runtime_v2::SeesGraphs = 1;

namespace sdc::jit {

/// The node's job. Older callers have only the first member of NodeLaunch.
static Job *armNode(const NodeLaunch *Given, bool HasKernel) {
  if (!Given)
    return nullptr;
  return armHandle(Given->Launch.func || !HasKernel ? Given->Launch.func
                                                    : Given->Kernel,
                   nullptr);
}

namespace {
/// The start of the driver's CUgraphNodeParams.
struct AnyNode {
  int Type, Reserved[3];
  NodeLaunch Kernel;
};
} // namespace

static Job *armNode(const AnyNode *Given) {
  return Given && Given->Type == cudaGraphNodeTypeKernel
             ? armNode(&Given->Kernel, true)
             : nullptr;
}

#define SDC_HOOK_NODES(Ending, HasKernel)                                      \
  SDC_HOOK(Driver, cuGraphAddKernelNode##Ending,                               \
           (void **Node, void *Graph, void **Needs, size_t Count,              \
            const NodeLaunch *Given)) {                                        \
    armNode(Given, HasKernel);                                                 \
    return Real(Node, Graph, Needs, Count, Given);                             \
  }                                                                            \
  SDC_HOOK(Driver, cuGraphKernelNodeSetParams##Ending,                         \
           (void *Node, const NodeLaunch *Given)) {                            \
    armNode(Given, HasKernel);                                                 \
    return Real(Node, Given);                                                  \
  }
SDC_HOOK_NODES(, false)
SDC_HOOK_NODES(_v2, true)

SDC_HOOK(Driver, cuGraphAddNode,
         (void **Node, void *Graph, void **Needs, size_t Count,
          AnyNode *Given)) {
  armNode(Given);
  return Real(Node, Graph, Needs, Count, Given);
}

SDC_HOOK(Driver, cuGraphAddNode_v2,
         (void **Node, void *Graph, void **Needs, void *Edges, size_t Count,
          AnyNode *Given)) {
  armNode(Given);
  return Real(Node, Graph, Needs, Edges, Count, Given);
}

SDC_HOOK(Driver, cuGraphNodeSetParams, (void *Node, AnyNode *Given)) {
  armNode(Given);
  return Real(Node, Given);
}

static int afterInstantiating(int Status, void **Instance, void *Graph) {
  if (Status || !hasDriver())
    return Status;
  noteInstance(*Instance, Graph);
  // Its copy would be the same.
  if (Replay *Known = replayOf(*Instance);
      Known && Known->Work && !Known->Work->Row.IsProtected) {
    const RelaxedCalls Relaxed;
    dropCopy(*Known, "it had no hardened kernel at first");
  }
  return Status;
}

#define SDC_HOOK_INSTANTIATION(Name, Last)                                     \
  SDC_HOOK(Driver, Name, (void **Instance, void *Graph, Last How)) {           \
    return afterInstantiating(Real(Instance, Graph, How), Instance, Graph);    \
  }
SDC_HOOK_INSTANTIATION(cuGraphInstantiateWithFlags, unsigned long long)
SDC_HOOK_INSTANTIATION(cuGraphInstantiateWithParams, void *)
SDC_HOOK_INSTANTIATION(cuGraphInstantiateWithParams_ptsz, void *)

SDC_HOOK(Driver, cuGraphInstantiate_v2,
         (void **Instance, void *Graph, void **Culprit, char *Log,
          size_t Bytes)) {
  return afterInstantiating(Real(Instance, Graph, Culprit, Log, Bytes),
                            Instance, Graph);
}

SDC_HOOK(Driver, cuGraphExecDestroy, (void *Instance)) {
  forgetInstance(Instance);
  return Real(Instance);
}

SDC_HOOK(Driver, cuGraphLaunch,
         (cudaGraphExec_t Instance, cudaStream_t Stream)) {
  return launchGraph(
      [](cudaGraphExec_t Own, cudaStream_t On) {
        return static_cast<cudaError_t>(Real(Own, On));
      },
      Instance, Stream);
}

SDC_HOOK(Driver, cuGraphLaunch_ptsz,
         (cudaGraphExec_t Instance, cudaStream_t Stream)) {
  return HookOfcuGraphLaunch::call(
      Instance,
      Stream ? Stream : reinterpret_cast<cudaStream_t>(PerThreadStream));
}

SDC_HOOK(Driver, cuGraphExecUpdate,
         (void *Instance, void *Graph, void **Culprit, void *Result)) {
  const int Status = Real(Instance, Graph, Culprit, Result);
  if (!Status)
    mirrorUpdate(Instance, Graph);
  return Status;
}

SDC_HOOK(Driver, cuGraphExecUpdate_v2,
         (void *Instance, void *Graph, void *Result)) {
  const int Status = Real(Instance, Graph, Result);
  if (!Status)
    mirrorUpdate(Instance, Graph);
  return Status;
}

/// Makes the program's update of one node, and then the same in the private
/// instance. Launch is what a kernel's node is to run, and Work its job.
template <typename Update>
static int updateBoth(void *Instance, void *Node, Update Apply,
                      Job *Work = nullptr,
                      const cudaKernelNodeParams *Launch = nullptr) {
  const int Status = Apply(Instance, Node);
  if (Status)
    return Status;
  Counterpart Other(Instance, Node);
  if (Other.Instance && !(Work && Other.takesPlain(Work, *Launch)))
    Other.IsUpdated = !Apply(Other.Instance, Other.Node);
  return 0;
}

/// For a child graph, whose kernels would have to be replaced too.
static int updateOwn(int Status, void *Instance, void *Node) {
  if (!Status)
    const Counterpart GivenUp(Instance, Node);
  return Status;
}

#define SDC_HOOK_KERNEL_UPDATE(Name, HasKernel)                                \
  SDC_HOOK(Driver, Name,                                                       \
           (void *Instance, void *Node, const NodeLaunch *Given)) {            \
    return updateBoth(                                                         \
        Instance, Node,                                                        \
        [&](void *In, void *At) { return Real(In, At, Given); },               \
        armNode(Given, HasKernel), Given ? &Given->Launch : nullptr);          \
  }
SDC_HOOK_KERNEL_UPDATE(cuGraphExecKernelNodeSetParams, false)
SDC_HOOK_KERNEL_UPDATE(cuGraphExecKernelNodeSetParams_v2, true)

SDC_HOOK(Driver, cuGraphExecNodeSetParams,
         (void *Instance, void *Node, AnyNode *Given)) {
  if (!Given || Given->Type == cudaGraphNodeTypeGraph)
    return updateOwn(Real(Instance, Node, Given), Instance, Node);
  return updateBoth(
      Instance, Node, [&](void *In, void *At) { return Real(In, At, Given); },
      armNode(Given), &Given->Kernel.Launch);
}

SDC_HOOK(Driver, cuGraphExecChildGraphNodeSetParams,
         (void *Instance, void *Node, void *Child)) {
  return updateOwn(Real(Instance, Node, Child), Instance, Node);
}

#define SDC_HOOK_UPDATE(Name, Type)                                            \
  SDC_HOOK(Driver, Name, (void *Instance, void *Node, Type Value)) {           \
    return updateBoth(Instance, Node, [&](void *In, void *At) {                \
      return Real(In, At, Value);                                              \
    });                                                                        \
  }
SDC_HOOK_UPDATE(cuGraphExecBatchMemOpNodeSetParams, void *)
SDC_HOOK_UPDATE(cuGraphExecEventRecordNodeSetEvent, void *)
SDC_HOOK_UPDATE(cuGraphExecEventWaitNodeSetEvent, void *)
SDC_HOOK_UPDATE(cuGraphExecExternalSemaphoresSignalNodeSetParams, void *)
SDC_HOOK_UPDATE(cuGraphExecExternalSemaphoresWaitNodeSetParams, void *)
SDC_HOOK_UPDATE(cuGraphExecHostNodeSetParams, void *)
SDC_HOOK_UPDATE(cuGraphNodeSetEnabled, unsigned)

#define SDC_HOOK_UPDATE_IN_CONTEXT(Name)                                       \
  SDC_HOOK(Driver, Name,                                                       \
           (void *Instance, void *Node, void *Value, void *Context)) {         \
    return updateBoth(Instance, Node, [&](void *In, void *At) {                \
      return Real(In, At, Value, Context);                                     \
    });                                                                        \
  }
SDC_HOOK_UPDATE_IN_CONTEXT(cuGraphExecMemcpyNodeSetParams)
SDC_HOOK_UPDATE_IN_CONTEXT(cuGraphExecMemsetNodeSetParams)

} // namespace sdc::jit
