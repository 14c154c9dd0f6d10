// The mock's graphs, which are chains of kernels.
#include "Mock.h"

#include <atomic>
#include <vector>

using namespace mock;

namespace {

struct Node {
  CUgraphNodeType Type = CU_GRAPH_NODE_TYPE_KERNEL;
  Launch Call = {};
  bool IsEnabled = true;
  /// The node that this one is a copy of.
  const void *Original = nullptr;
  void *Values[2] = {};
  Step Part = {"", true};
};

/// Serves as an instance too.
struct Graph {
  std::vector<Node *> Nodes;

  Graph *copy() const {
    auto *Made = new Graph;
    for (const Node *From : Nodes)
      Made->Nodes.emplace_back(new Node(*From))->Original = From;
    return Made;
  }
  Node *copyOf(const void *Original) const {
    for (Node *At : Nodes)
      if (At->Original == Original)
        return At;
    require(false, "a node belongs to its graph");
    return nullptr;
  }
};

std::atomic<Graph *> Capture;
/// The tests replay one graph at a time.
double LastReplayEnds;
const void *LastInstance;

Graph &graphOf(const void *Handle) {
  return *static_cast<Graph *>(const_cast<void *>(Handle));
}
Node &nodeOf(void *Handle) { return *static_cast<Node *>(Handle); }

Launch launchIn(const CUDA_KERNEL_NODE_PARAMS &Given) {
  return launchOf(reinterpret_cast<Kernel *>(Given.func),
                  1LL * Given.gridDimX * Given.blockDimX, Given.kernelParams);
}

template <typename Parameters> Launch launchIn(const Parameters &Given) {
  return launchOf(kernelOf(Given.func),
                  1LL * Given.gridDim.x * Given.blockDim.x, Given.kernelParams);
}

cudaError_t add(cudaGraphNode_t *Added, cudaGraph_t To, Node Contents) {
  *Added = reinterpret_cast<cudaGraphNode_t>(
      graphOf(To).Nodes.emplace_back(new Node(std::move(Contents))));
  return cudaSuccess;
}

} // namespace

bool mock::isCapturing() { return Capture; }

void mock::capture(const Launch &Call) {
  Capture.load()->Nodes.push_back(new Node{CU_GRAPH_NODE_TYPE_KERNEL, Call});
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

CUresult cuGraphClone(CUgraph *Made, CUgraph From) {
  *Made = reinterpret_cast<CUgraph>(graphOf(From).copy());
  return CUDA_SUCCESS;
}
CUresult cuGraphDestroy(CUgraph Handle) {
  graphOf(Handle).Nodes.clear();
  return CUDA_SUCCESS;
}
CUresult cuGraphGetNodes(CUgraph Of, CUgraphNode *Nodes, size_t *Count) {
  *Count = graphOf(Of).Nodes.size();
  for (size_t At = 0; Nodes && At < *Count; ++At)
    Nodes[At] = reinterpret_cast<CUgraphNode>(graphOf(Of).Nodes[At]);
  return CUDA_SUCCESS;
}
CUresult cuGraphNodeGetType(CUgraphNode Handle, CUgraphNodeType *Type) {
  *Type = nodeOf(Handle).Type;
  return CUDA_SUCCESS;
}
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode, CUgraph *) {
  return CUDA_ERROR_INVALID_VALUE;
}
CUresult cuGraphNodeFindInClone(CUgraphNode *Found, CUgraphNode Original,
                                CUgraph Clone) {
  *Found = reinterpret_cast<CUgraphNode>(graphOf(Clone).copyOf(Original));
  return CUDA_SUCCESS;
}
CUresult cuGraphKernelNodeGetParams(CUgraphNode Handle,
                                    CUDA_KERNEL_NODE_PARAMS *Found) {
  Node &Own = nodeOf(Handle);
  Own.Values[0] = &Own.Call.Given;
  *Found = {reinterpret_cast<CUfunction>(Own.Call.What),
            static_cast<unsigned>(Own.Call.Threads),
            1,
            1,
            1,
            1,
            1,
            0,
            Own.Values};
  return CUDA_SUCCESS;
}
CUresult cuGraphKernelNodeSetParams(CUgraphNode Handle,
                                    const CUDA_KERNEL_NODE_PARAMS *Given) {
  nodeOf(Handle).Call = launchIn(*Given);
  return CUDA_SUCCESS;
}
#undef cuGraphNodeGetDependencies
#undef cuGraphNodeGetDependentNodes
#undef cuGraphAddDependencies
CUresult cuGraphNodeGetDependencies(CUgraphNode, CUgraphNode *, size_t *Count) {
  *Count = 0;
  return enter("cuGraphNodeGetDependencies");
}
CUresult cuGraphNodeGetDependentNodes(CUgraphNode, CUgraphNode *,
                                      size_t *Count) {
  *Count = 0;
  return CUDA_SUCCESS;
}
CUresult cuGraphAddDependencies(CUgraph, const CUgraphNode *,
                                const CUgraphNode *, size_t) {
  return CUDA_SUCCESS;
}
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode, CUkernelNodeAttrID,
                                       CUkernelNodeAttrValue *) {
  return CUDA_SUCCESS;
}
CUresult cuGraphAddMemsetNode(CUgraphNode *Added, CUgraph To,
                              const CUgraphNode *, size_t,
                              const CUDA_MEMSET_NODE_PARAMS *, CUcontext) {
  return static_cast<CUresult>(add(Added, To, {CU_GRAPH_NODE_TYPE_MEMSET}));
}
CUresult cuGraphAddKernelNode(CUgraphNode *Added, CUgraph To,
                              const CUgraphNode *Before, size_t Count,
                              const CUDA_KERNEL_NODE_PARAMS *Given) {
  require((!Count && graphOf(To).Nodes.empty()) ||
              (Count == 1 && &nodeOf(*Before) == graphOf(To).Nodes.back()),
          "a rehearsal's nodes form a chain");
  Node Made = {CU_GRAPH_NODE_TYPE_KERNEL, launchIn(*Given)};
  Made.Part = stepOf(*Made.Call.What, Given->gridDimX, Given->kernelParams);
  return static_cast<CUresult>(add(Added, To, Made));
}
CUresult cuGraphNodeSetEnabled(CUgraphExec Instance, CUgraphNode Handle,
                               unsigned Enabled) {
  graphOf(Instance).copyOf(Handle)->IsEnabled = Enabled;
  return CUDA_SUCCESS;
}
CUresult cuGraphDestroyNode(CUgraphNode Handle) {
  nodeOf(Handle).IsEnabled = false;
  return CUDA_SUCCESS;
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec *Made, CUgraph From,
                                     unsigned long long) {
  *Made = reinterpret_cast<CUgraphExec>(graphOf(From).copy());
  return CUDA_SUCCESS;
}
CUresult cuGraphExecGetFlags(CUgraphExec, cuuint64_t *Flags) {
  *Flags = 0;
  return CUDA_SUCCESS;
}
CUresult cuGraphExecUpdate(CUgraphExec Instance, CUgraph From,
                           CUgraphExecUpdateResultInfo *) {
  for (size_t At = 0; At < graphOf(Instance).Nodes.size(); ++At)
    graphOf(Instance).Nodes[At]->Call = graphOf(From).Nodes.at(At)->Call;
  return CUDA_SUCCESS;
}
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec Instance,
                                        CUgraphNode Handle,
                                        const CUDA_KERNEL_NODE_PARAMS *Given) {
  if (isSet("MOCK_FAIL", "cuGraphExecKernelNodeSetParams"))
    return CUDA_ERROR_INVALID_VALUE;
  graphOf(Instance).copyOf(Handle)->Call = launchIn(*Given);
  return CUDA_SUCCESS;
}
CUresult cuGraphLaunch(CUgraphExec Instance, CUstream Stream) {
  if (Instance == LastInstance)
    finishOf(Stream, LastReplayEnds);
  require(finishOf(Stream) >= LastReplayEnds, "replays keep their order");
  for (const Node *At : graphOf(Instance).Nodes)
    if (At->Type == CU_GRAPH_NODE_TYPE_KERNEL && At->IsEnabled) {
      play(At->Part);
      if (At->Part.IsReal)
        run(At->Call, Stream);
    }
  LastReplayEnds = finishOf(Stream);
  LastInstance = Instance;
  return CUDA_SUCCESS;
}
CUresult cuGraphExecDestroy(CUgraphExec Instance) {
  graphOf(Instance).Nodes.clear();
  return CUDA_SUCCESS;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t, cudaStreamCaptureMode) {
  Capture = new Graph;
  return cudaSuccess;
}
cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t *Made) {
  *Made = reinterpret_cast<cudaGraph_t>(Capture.exchange(nullptr));
  return cudaSuccess;
}
cudaError_t cudaGraphCreate(cudaGraph_t *Made, unsigned) {
  *Made = reinterpret_cast<cudaGraph_t>(new Graph);
  return cudaSuccess;
}
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *Added, cudaGraph_t To,
                                   const cudaGraphNode_t *, size_t,
                                   const cudaKernelNodeParams *Given) {
  return add(Added, To, {CU_GRAPH_NODE_TYPE_KERNEL, launchIn(*Given)});
}
cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t *Added, cudaGraph_t To,
                                    const cudaGraphNode_t *, size_t, void *) {
  return add(Added, To, {CU_GRAPH_NODE_TYPE_MEM_FREE});
}
#if CUDART_VERSION >= 13000
cudaError_t cudaGraphAddNode(cudaGraphNode_t *Added, cudaGraph_t To,
                             const cudaGraphNode_t *, const cudaGraphEdgeData *,
                             size_t, cudaGraphNodeParams *Any) {
  return add(Added, To, {CU_GRAPH_NODE_TYPE_KERNEL, launchIn(Any->kernel)});
}
#endif
cudaError_t cudaGraphInstantiate(cudaGraphExec_t *Made, cudaGraph_t From,
                                 unsigned long long Flags) {
  return static_cast<cudaError_t>(
      MOCK_ENTRY(cuGraphInstantiateWithFlags)(Made, From, Flags));
}
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t Instance, cudaGraph_t From,
                                cudaGraphExecUpdateResultInfo *) {
  return static_cast<cudaError_t>(
      MOCK_ENTRY(cuGraphExecUpdate_v2)(Instance, From, nullptr));
}
cudaError_t
cudaGraphExecKernelNodeSetParams(cudaGraphExec_t Instance,
                                 cudaGraphNode_t Handle,
                                 const cudaKernelNodeParams *Given) {
  const CUDA_KERNEL_NODE_PARAMS Own = {
      reinterpret_cast<CUfunction>(kernelOf(Given->func)),
      Given->gridDim.x,
      1,
      1,
      Given->blockDim.x,
      1,
      1,
      0,
      Given->kernelParams};
  if (hasEntries())
    return static_cast<cudaError_t>(
        MOCK_ENTRY(cuGraphExecKernelNodeSetParams_v2)(Instance, Handle, &Own));
  graphOf(Instance).copyOf(Handle)->Call = launchIn(*Given);
  return cudaSuccess;
}
cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t Instance,
                                    cudaGraphNode_t Handle, unsigned Enabled) {
  return static_cast<cudaError_t>(
      MOCK_ENTRY(cuGraphNodeSetEnabled)(Instance, Handle, Enabled));
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t Instance, cudaStream_t Stream) {
  return static_cast<cudaError_t>(MOCK_ENTRY(cuGraphLaunch)(Instance, Stream));
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t Instance) {
  return static_cast<cudaError_t>(MOCK_ENTRY(cuGraphExecDestroy)(Instance));
}

MOCK_ALIAS(cudaStreamBeginCapture, _ptsz)
MOCK_ALIAS(cudaStreamEndCapture, _ptsz)
MOCK_ALIAS(cudaGraphLaunch, _ptsz)

} // extern "C"
// NOLINTEND(readability-identifier-naming)
