#include "injector/agent/Graphs.h"

#include "injector/agent/Launches.h"

#include "llvm/ADT/DenseMap.h"

using namespace llvm;

namespace sdc::agent {

static Expected<Graph> cloneOf(CUgraph Source) {
  CUgraph Made = nullptr;
  SDC_CUDA(cuGraphClone(&Made, Source));
  return Graph(Made);
}

static Expected<GraphInstance> instanceOf(const Graph &Source) {
  CUgraphExec Made = nullptr;
  SDC_CUDA(cuGraphInstantiate(&Made, Source.get(), 0));
  return GraphInstance(Made);
}

static Expected<std::vector<CUgraphNode>> nodesInOrder(CUgraph Whole) {
  size_t Count = 0, Edges = 0;
  SDC_CUDA(cuGraphGetNodes(Whole, nullptr, &Count));
  std::vector<CUgraphNode> All(Count), Ordered;
  SDC_CUDA(cuGraphGetNodes(Whole, All.data(), &Count));
  SDC_CUDA(cuGraphGetEdges_v2(Whole, nullptr, nullptr, nullptr, &Edges));
  std::vector<CUgraphNode> From(Edges), To(Edges);
  std::vector<CUgraphEdgeData> Kinds(Edges);
  if (Edges)
    SDC_CUDA(cuGraphGetEdges_v2(Whole, From.data(), To.data(), Kinds.data(),
                                &Edges));
  DenseMap<CUgraphNode, unsigned> Awaited;
  DenseMap<CUgraphNode, std::vector<CUgraphNode>> After;
  for (const auto [Earlier, Later] : zip(From, To)) {
    ++Awaited[Later];
    After[Earlier].push_back(Later);
  }
  copy_if(All, std::back_inserter(Ordered),
          [&](CUgraphNode Node) { return !Awaited[Node]; });
  for (size_t At = 0; At < Ordered.size(); ++At)
    for (CUgraphNode Later : After[Ordered[At]])
      if (!--Awaited[Later])
        Ordered.push_back(Later);
  return Ordered;
}

/// One with allocations or conditions cannot be copied.
void Graphs::keep(CUgraphExec Instance, CUgraph Source) {
  Copies.erase(Instance);
  if (auto Whole = expectedToOptional(cloneOf(Source)))
    if (auto Nodes = expectedToOptional(nodesInOrder(Whole->get())))
      Copies[Instance] = {std::move(*Whole), std::move(*Nodes)};
}

void Graphs::follow(CUpti_CallbackId Id, const CUpti_CallbackData &Data) {
  StringRef Name = Data.functionName;
  if (!Name.consume_front("cuGraph"))
    return;
  // The calls of each family begin with the same parameters.
  if (Name.starts_with("Instantiate")) {
    const auto &P = as<cuGraphInstantiateWithFlags_params>(Data);
    keep(*P.phGraphExec, P.hGraph);
  } else if (Name.starts_with("ExecUpdate")) {
    const auto &P = as<cuGraphExecUpdate_v2_params>(Data);
    keep(P.hGraphExec, P.hGraph);
  } else if (Name == "ExecDestroy" || Name == "NodeSetEnabled" ||
             (Name.starts_with("Exec") && Name.contains("Set"))) {
    const auto &P = as<cuGraphExecKernelNodeSetParams_v2_params>(Data);
    const auto Found = Copies.find(P.hGraphExec);
    CUgraphNode Node = nullptr;
    if (Found != Copies.end() &&
        (Id != CUPTI_DRIVER_TRACE_CBID_cuGraphExecKernelNodeSetParams_v2 ||
         cuGraphNodeFindInClone(&Node, P.hNode, Found->second.Whole.get()) ||
         cuGraphKernelNodeSetParams(Node, P.nodeParams)))
      Copies.erase(Found);
  }
}

bool Graphs::isLaunch(CUpti_CallbackId Id) {
  return Id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch ||
         Id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz;
}

static Launch declinedGraph(StringRef Cause) {
  return {.Kernel = "(a CUDA graph)", .Obstacle = Cause};
}

/// Nothing if the node runs no kernel.
static Expected<std::optional<Launch>> launchAt(CUgraphNode Node,
                                                CUcontext Context) {
  CUgraphNodeType Type = CU_GRAPH_NODE_TYPE_EMPTY;
  SDC_CUDA(cuGraphNodeGetType(Node, &Type));
  if (Type == CU_GRAPH_NODE_TYPE_GRAPH)
    return declinedGraph("the kernels of a child graph cannot be replayed");
  if (Type != CU_GRAPH_NODE_TYPE_KERNEL)
    return std::nullopt;
  CUDA_KERNEL_NODE_PARAMS P = {};
  SDC_CUDA(cuGraphKernelNodeGetParams(Node, &P));
  const char *Name = "";
  if (P.func)
    SDC_CUDA(cuFuncGetName(&Name, P.func));
  else
    SDC_CUDA(cuKernelGetName(&Name, P.kern));
  Launch Call{.Context = Context,
              .Entry = Name,
              .Grid = {P.gridDimX, P.gridDimY, P.gridDimZ},
              .Block = {P.blockDimX, P.blockDimY, P.blockDimZ},
              .DynamicShared = P.sharedMemBytes,
              .Arguments = P.kernelParams,
              .Extra = P.kernelParams ? nullptr : P.extra};
  identify(Call, P.func ? P.func : reinterpret_cast<CUfunction>(P.kern));
  for (const CUlaunchAttributeID Id :
       {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION})
    if (CUlaunchAttribute Given{Id};
        !cuGraphKernelNodeGetAttribute(Node, Id, &Given.value))
      takeAttribute(Call, Given);
  return Call;
}

/// No path between two of these nodes leads through another.
static Error runPart(CUgraph Whole, ArrayRef<CUgraphNode> Nodes, size_t First,
                     size_t End) {
  SDC_TRY(Part, cloneOf(Whole));
  for (const auto [Index, Node] : enumerate(Nodes)) {
    if (Index >= First && Index < End)
      continue;
    CUgraphNode Own = nullptr;
    SDC_CUDA(cuGraphNodeFindInClone(&Own, Node, Part.get()));
    SDC_CUDA(cuGraphDestroyNode(Own));
  }
  SDC_TRY(Instance, instanceOf(Part));
  SDC_CUDA(cuCtxSynchronize());
  SDC_CUDA(cuGraphLaunch(Instance.get(), CU_STREAM_PER_THREAD));
  return check(cuCtxSynchronize(), "the program's graph");
}

static Expected<GraphInstance> instanceOf(const Launch &Only) {
  CUgraph Made = nullptr;
  SDC_CUDA(cuGraphCreate(&Made, 0));
  const Graph Whole(Made);
  const CUDA_KERNEL_NODE_PARAMS P{Only.Function, 1, 1, 1, 1, 1, 1, 0,
                                  Only.Arguments};
  CUgraphNode Node = nullptr;
  SDC_CUDA(cuGraphAddKernelNode(&Node, Made, nullptr, 0, &P));
  return instanceOf(Whole);
}

Expected<bool> Graphs::launch(const CUpti_CallbackData &Data, Worker &Shown) {
  auto &P = const_cast<cuGraphLaunch_params &>(as<cuGraphLaunch_params>(Data));
  const auto Found = Copies.find(P.hGraph);
  if (Found == Copies.end() || !Shown.takesGraphs()) {
    Shown.onLaunch(declinedGraph(
        Shown.takesGraphs()
            ? "it has allocations or conditions, or an update was not followed"
            : "a graph's kernels cannot be replaced"));
    return false;
  }
  const Copy &Own = Found->second;
  size_t Done = 0;
  const auto RunUpTo = [&](size_t End) {
    const size_t First = std::exchange(Done, End);
    return First == End ? Error::success()
                        : runPart(Own.Whole.get(), Own.Nodes, First, End);
  };
  bool HasShown = false;
  for (size_t At = 0; At < Own.Nodes.size(); ++At) {
    SDC_TRY(Call, launchAt(Own.Nodes[At], Data.context));
    if (!Call)
      continue;
    Call->ContinuesGraph = std::exchange(HasShown, true);
    Call->CatchUp = [&] { return RunUpTo(At); };
    Shown.onLaunch(*Call);
  }
  if (!Done)
    return false;
  SDC_CHECK(RunUpTo(Own.Nodes.size()));
  SDC_CHECK(instanceOf(Shown.standIn(Data.context)).moveInto(StandIn));
  P.hGraph = StandIn.get();
  return true;
}

} // namespace sdc::agent
