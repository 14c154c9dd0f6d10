// A private instance of a graph, in which a rehearsal stands for each kernel
// node that allows one. Replays of one instance never overlap, so each node
// keeps its scores.
#ifndef SDCOPT_RUNTIME_GRAPHREHEARSAL_H
#define SDCOPT_RUNTIME_GRAPHREHEARSAL_H

#include "runtime/Rehearsal.h"

namespace sdcopt_runtime_v2 {

/// The driver's CUDA_KERNEL_NODE_PARAMS.
struct NodeLaunch {
  cudaKernelNodeParams Launch;
  void *Kernel, *Context;
};

/// The driver's CUDA_MEMSET_NODE_PARAMS.
struct NodeFill {
  char *Start;
  unsigned long Pitch;
  unsigned Value, ElementBytes;
  unsigned long Width, Height;
};

/// The nodes that the driver lists for a graph, or for one of its nodes.
struct NodeList {
  void **Nodes;
  unsigned long Count;
  bool IsWhole;

  SDCOPT_FUNCTION NodeList(int (*List)(void *, void **, unsigned long *),
                           void *Of)
      : Nodes(nullptr), Count(0), IsWhole(!List(Of, nullptr, &Count)) {
    if (IsWhole && Count) {
      Nodes = static_cast<void **>(__builtin_calloc(Count, sizeof(void *)));
      IsWhole = Nodes && !List(Of, Nodes, &Count);
    }
    if (!IsWhole)
      Count = 0;
  }
  SDCOPT_FUNCTION ~NodeList() { __builtin_free(static_cast<void *>(Nodes)); }
};

struct StagedGraph {
  /// A copy of the program's graph, until the first rehearsal stages it. Both
  /// are null if there is to be none.
  void *Graph, *Instance;
  unsigned long long Flags;
  char **Scores;
  unsigned long Count, Bytes;
  /// Follows each replay.
  void *Done;
  /// It has a kernel that is not rehearsed.
  bool HasOthers;
};

SDCOPT_FUNCTION void dropRehearsal(StagedGraph &Staged) {
  if (Staged.Instance)
    driver().DestroyInstance(Staged.Instance);
  if (Staged.Graph)
    driver().DestroyGraph(Staged.Graph);
  // The last replay's stream may be gone, and the host must not wait.
  void *Stream = nullptr;
  if (Staged.Count && !driver().CreateStream(&Stream, NonBlockingStream)) {
    if (!driver().WaitForEvent(Stream, Staged.Done, 0))
      for (unsigned long At = 0; At < Staged.Count; ++At)
        driver().FreeInOrder(Staged.Scores[At], Stream);
    driver().DestroyStream(Stream);
  }
  if (Staged.Done)
    driver().DestroyEvent(Staged.Done);
  __builtin_free(static_cast<void *>(Staged.Scores));
  __builtin_memset(&Staged, 0, sizeof Staged);
}

/// Puts the rehearsal's nodes between the node's neighbours, in its place.
SDCOPT_FUNCTION bool replaceNode(void *Graph, void *Node, Job &Work,
                                 NodeLaunch Next, Cue &Given,
                                 const NodeList &Before,
                                 const NodeList &After) {
  const NodeFill Fill = {Given.Scores, 0, 0, 4, scoreBytes(Given) / 4, 1};
  void *Context = nullptr, *Last = nullptr, *Added = nullptr;
  if (driver().GetContext(&Context) ||
      driver().AddFillNode(&Last, Graph, Before.Nodes, Before.Count, &Fill,
                           Context))
    return false;
  Arguments Passed(Work, Next.Launch.kernelParams, Given);
  mirrorAttributes(Work, Rehearsed);
  Next.Launch.func = Work.Versions[Rehearsed].Function;
  Next.Launch.kernelParams = Passed.All;
  Next.Kernel = Next.Context = nullptr;
  for (unsigned Step = 0; takeStep(Given, Step); ++Step, Last = Added) {
    Next.Launch.gridDim = gridOf(Given);
    if (driver().AddKernelNode(&Added, Graph, &Last, 1, &Next))
      return false;
  }
  void *ForJudge = &Given;
  const NodeLaunch Judging = {{Work.Compare, dim3(blocksOfJudges(Given)),
                               dim3(judgesPerBlock(Given)), 0, &ForJudge,
                               nullptr},
                              nullptr,
                              nullptr};
  if (driver().AddKernelNode(&Added, Graph, &Last, 1, &Judging))
    return false;
  for (unsigned long At = 0; At < After.Count; ++At)
    if (driver().AddEdges(Graph, &Added, &After.Nodes[At], 1))
      return false;
  return !driver().DestroyNode(Node);
}

/// The rehearsal's nodes would not inherit that.
SDCOPT_FUNCTION bool joinsItsBlocks(void *Node) {
  cudaLaunchAttributeValue Grid = {}, Cluster = {};
  driver().GetNodeAttribute(Node, cudaLaunchAttributeCooperative, &Grid);
  driver().GetNodeAttribute(Node, cudaLaunchAttributeClusterDimension,
                            &Cluster);
  return Grid.cooperative || blocksInCluster(Cluster) > 1;
}

/// False if the graph is spoilt. A node that allows no rehearsal keeps twins.
SDCOPT_FUNCTION bool stageNode(StagedGraph &Staged, void *Node, Account &Home,
                               void *Stream) {
  const unsigned long MostBytes = 1UL << 28;
  int Type = -1;
  NodeLaunch Found = {};
  driver().GetNodeType(Node, &Type);
  Staged.HasOthers |= Type == cudaGraphNodeTypeGraph;
  if (Type != cudaGraphNodeTypeKernel || driver().GetKernelNode(Node, &Found))
    return true;
  const cudaKernelNodeParams &Launch = Found.Launch;
  Job *Work = findJob(ledger().JobOfFunction, Launch.func, Home.Context);
  const LaunchConfig Config = {Launch.gridDim, Launch.blockDim, 0,
                               nullptr,        nullptr,         0};
  // These calls refuse an edge that lets its ends overlap.
  const NodeList Before(driver().GetNodesBefore, Node),
      After(driver().GetNodesAfter, Node);
  Cue Given;
  if (!Work || !Before.IsWhole || !After.IsWhole || joinsItsBlocks(Node) ||
      !mayRehearse(*Work, Config, Launch.kernelParams) ||
      !writeCue(*Work, Config, Launch.kernelParams, Given) ||
      Staged.Bytes + scoreBytes(Given) > MostBytes ||
      driver().AllocateInOrder(&Given.Scores, scoreBytes(Given), Home.Pool,
                               Stream))
    return Staged.HasOthers = true;
  Staged.Scores[Staged.Count++] = Given.Scores;
  Staged.Bytes += scoreBytes(Given);
  Work->IsRehearsedInGraph = true;
  return replaceNode(Staged.Graph, Node, *Work, Found, Given, Before, After);
}

/// Makes the instance, for a first replay in Stream; or else drops the graph.
SDCOPT_FUNCTION void stageGraph(StagedGraph &Staged, Account &Home,
                                void *Stream) {
  const RelaxedCalls Relaxed;
  const NodeList All(driver().GetNodes, Staged.Graph);
  Staged.Scores =
      static_cast<char **>(__builtin_calloc(All.Count + 1, sizeof(char *)));
  bool IsGood =
      Staged.Scores && !driver().CreateEvent(&Staged.Done, EventWithoutTiming);
  for (unsigned long At = 0; IsGood && At < All.Count; ++At)
    IsGood = stageNode(Staged, All.Nodes[At], Home, Stream);
  if (Staged.Done)
    driver().RecordEvent(Staged.Done, Stream);
  if (!IsGood || !Staged.Count ||
      driver().Instantiate(&Staged.Instance, Staged.Graph, Staged.Flags)) {
    Staged.Instance = nullptr;
    dropRehearsal(Staged);
  }
}

} // namespace sdcopt_runtime_v2

#endif
