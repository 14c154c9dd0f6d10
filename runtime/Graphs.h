// The program's graph always holds the kernels that it named. Under a budget, a
// private instance holds their plain versions; every update goes to both, and
// each replay takes one. Until the first update, it may take a rehearsed one.
#ifndef SDCOPT_RUNTIME_GRAPHS_H
#define SDCOPT_RUNTIME_GRAPHS_H

#include "runtime/Dispatch.h"
#include "runtime/GraphRehearsal.h"

namespace sdcopt_runtime_v2 {

/// The link defines this if no code but ours can touch a graph's instance. An
/// update that passed us by would leave the private one stale.
extern const char SeesGraphs __asm__(SDCOPT_SEES_GRAPHS_SYMBOL)
    __attribute__((weak, visibility("hidden")));

/// What is known of one of the program's instances.
struct Replay {
  /// The rest means something.
  bool IsKnown;
  /// Its nodes allow a copy.
  bool IsCopyable;
  /// Null if it has none of our kernels.
  Job *Work;
  double Threads;
  /// Why there is no private instance.
  const char *Obstacle;
  /// The private instance, and the graph that it was made from.
  void *Instance, *Graph;
  StagedGraph Staged;

  unsigned long LastStream;
  Version Last;
  /// Follows each replay, once they have gone to different streams.
  void *Done;
};

/// What a walk over a graph has found.
struct Survey {
  /// It puts plain versions in place.
  bool Converts;
  const char *Obstacle;
  ContextId Context;
  Job **Kernels;
  unsigned long Count, Hash;
  double Threads;
};

SDCOPT_FUNCTION void addKernel(Survey &Found, Job *Work) {
  // The room doubles at each power of two, and has a place for the last null.
  if (!(Found.Count & (Found.Count - 1))) {
    void *Larger = __builtin_realloc(static_cast<void *>(Found.Kernels),
                                     (2 * Found.Count + 2) * sizeof(Job *));
    if (!Larger)
      return;
    Found.Kernels = static_cast<Job **>(Larger);
  }
  Found.Kernels[Found.Count++] = Work;
  Found.Kernels[Found.Count] = nullptr;
  Found.Hash =
      (Found.Hash ^ reinterpret_cast<unsigned long>(Work)) * 0x100000001b3UL;
}

/// False if Launch stays as it is.
SDCOPT_FUNCTION bool makePlain(Job &Work, NodeLaunch &Node) {
  if (!fits(Work, Plain, Node.Launch.blockDim)) {
    if (Work.Row.IsProtected)
      warnOfBudget(Work, "it has no plain version for this GPU and launch, so "
                         "it is always protected");
    return false;
  }
  mirrorAttributes(Work, Plain);
  Node.Launch.func = Work.Versions[Plain].Function;
  Node.Kernel = Node.Context = nullptr;
  return true;
}

SDCOPT_FUNCTION void surveyKernel(void *Node, Survey &Found) {
  NodeLaunch Given = {};
  if (driver().GetKernelNode(Node, &Given))
    return;
  Found.Threads += threadsIn(Given.Launch.gridDim, Given.Launch.blockDim);
  Table &Jobs = ledger().JobOfFunction;
  Job *Work = findJob(Jobs, Given.Launch.func, Found.Context);
  if (!Work) {
    if (findJob(Jobs, Given.Launch.func, 0))
      Found.Obstacle = "it has kernels on several devices";
    return;
  }
  addKernel(Found, Work);
  if (Found.Converts && makePlain(*Work, Given) &&
      driver().SetKernelNode(Node, &Given))
    Found.Obstacle = "the driver refuses a plain version in it";
}

SDCOPT_FUNCTION void survey(void *Graph, Survey &Found) {
  const NodeList All(driver().GetNodes, Graph);
  for (unsigned long At = 0; At < All.Count; ++At) {
    int Type = -1;
    void *Child = nullptr;
    driver().GetNodeType(All.Nodes[At], &Type);
    if (Type == cudaGraphNodeTypeKernel)
      surveyKernel(All.Nodes[At], Found);
    else if (Type == cudaGraphNodeTypeGraph &&
             !driver().GetChildGraph(All.Nodes[At], &Child))
      survey(Child, Found);
    else if (Type < 0 || Type > cudaGraphNodeTypeEventRecord)
      Found.Obstacle = "it has nodes that cannot be copied, such as "
                       "allocations or conditions";
  }
}

/// A program may make the same graph anew for each step, so all that have the
/// same kernels count as one. The caller holds the ledger's Turn.
SDCOPT_FUNCTION Job *jobOfGraph(Ledger &Book, Survey &Found) {
  enum { NameBytes = 200 };
  const void *Key = reinterpret_cast<const void *>(Found.Hash);
  if (Job *Known = findJob(Book.JobOfGraph, Key, Found.Context))
    return Known;
  char *Name = static_cast<char *>(__builtin_malloc(NameBytes));
  if (!Name)
    return nullptr;
  __builtin_snprintf(Name, NameBytes, "a graph of %s%s",
                     (*Found.Kernels)->Row.Shown,
                     Found.Count > 1 ? " and more" : "");
  makePrintable(Name);
  Job Contents = {};
  KernelRow &Row = Contents.Row;
  Row.Name = Row.Shown = Name;
  for (Job **At = Found.Kernels; *At; ++At) {
    Row.Added = most(Row.Added, (*At)->Row.Added);
    Row.Removed = most(Row.Removed, (*At)->Row.Removed);
    Row.IsProtected |= (*At)->Row.IsProtected;
    Row.NeedsRehearsal |= (*At)->Row.NeedsRehearsal;
    if ((*At)->Row.Rehearsed)
      Row.Rehearsed = Name;
    if ((*At)->Spills[Twins] > Contents.Spills[Twins])
      Contents.Spills[Twins] = (*At)->Spills[Twins];
  }
  Contents.Members = Found.Kernels;
  Found.Kernels = nullptr;
  Job *Made = addJob(Book, Contents, Found.Context);
  Book.JobOfGraph.add(Key, Found.Context, Made);
  return Made;
}

/// Notes what Graph holds. Unless there is an obstacle, it gives a copy with
/// plain versions.
SDCOPT_FUNCTION void *inspect(Replay &Known, void *Graph) {
  Survey Found = {};
  void *Copy = nullptr;
  driver().GetContextId(nullptr, &Found.Context);
  if (!Known.Obstacle && driver().CloneGraph(&Copy, Graph)) {
    Known.Obstacle =
        "the driver cannot copy it, as with allocations or conditions";
    Copy = nullptr;
  }
  Found.Converts = Copy != nullptr;
  survey(Copy ? Copy : Graph, Found);
  if (!Known.Obstacle)
    Known.Obstacle = Found.Obstacle;
  sys::lock(&ledger().Turn);
  Known.Work = Found.Count ? jobOfGraph(ledger(), Found) : nullptr;
  sys::unlock(&ledger().Turn);
  Known.Threads = Found.Threads;
  Known.IsCopyable = !Found.Obstacle;
  // The kernels in the body of a condition cannot be reached.
  if (!Known.Work && Found.Obstacle && budgetNow(ledger()) >= 0)
    Known.IsKnown = false;
  __builtin_free(static_cast<void *>(Found.Kernels));
  if (Copy && (Known.Obstacle || !Known.Work)) {
    driver().DestroyGraph(Copy);
    return nullptr;
  }
  return Copy;
}

/// Under `sdctool run` a call may pass the runtime twice: in the unit that
/// makes it, and then in front of the driver.
enum Layer {
  InUnit,
  AtDriver,
#ifdef SDCOPT_HOOKS_DRIVER
  OwnLayer = AtDriver
#else
  OwnLayer = InUnit
#endif
};

SDCOPT_FUNCTION Replay *replayOf(const void *Instance, Layer In = OwnLayer) {
  return static_cast<Replay *>(
      const_cast<void *>(ledger().Replays.find(Instance, In)));
}

SDCOPT_FUNCTION bool isLeftToOtherLayer(const void *Instance) {
  const Replay *Known = replayOf(Instance, AtDriver);
  return Known && Known->IsKnown && Known != replayOf(Instance);
}

SDCOPT_FUNCTION void dropCopy(Replay &Known, const char *Cause) {
  if (Known.Instance)
    driver().DestroyInstance(Known.Instance);
  if (Known.Graph)
    driver().DestroyGraph(Known.Graph);
  Known.Instance = Known.Graph = nullptr;
  if (!Known.Obstacle)
    Known.Obstacle = Cause;
}

SDCOPT_FUNCTION const char *obstacleToCopying(Ledger &Book, void *Instance,
                                              unsigned long long &Flags) {
  const char *const volatile Seen = &SeesGraphs;
  if (!Book.CopiesGraphs)
    return "SDC_COPY_GRAPHS is 0";
  if (Book.CopiesGraphs < 0 && !Seen)
    return "code that sdcopt did not compile may update it; set "
           "SDC_COPY_GRAPHS=1 if none does";
  if (driver().GetInstanceFlags(Instance, &Flags) || Flags & LaunchedByDevice)
    return "the device may launch it";
  // Only the call that takes a stream can upload.
  Flags &= ~static_cast<unsigned long long>(UploadedAtOnce);
  return nullptr;
}

SDCOPT_FUNCTION void noteInstance(void *Instance, void *Graph) {
  if (!driverIsLoaded())
    return;
  Ledger &Book = ledger();
  Replay *Known = replayOf(Instance);
  // A handle may come back after a reset.
  if (Known)
    __builtin_memset(Known, 0, sizeof *Known);
  if (isLeftToOtherLayer(Instance) ||
      (budgetNow(Book) < 0 && !isSummedUp(Book) &&
       (Book.OnlyTwins || !SDCOPT_LOAD(Book.HasRehearsed))))
    return;
  if (!Known) {
    Known = static_cast<Replay *>(__builtin_calloc(1, sizeof(Replay)));
    Book.Replays.add(Instance, OwnLayer, Known);
  }
  if (!Known)
    return;
  const RelaxedCalls Relaxed;
  unsigned long long Flags = 0;
  Known->IsKnown = true;
  Known->Obstacle = obstacleToCopying(Book, Instance, Flags);
  const bool MayCopy = !Known->Obstacle;
  if (MayCopy && budgetNow(Book) < 0)
    Known->Obstacle = "it was instantiated before there was a budget";
  Known->Graph = inspect(*Known, Graph);
  Known->Staged.Flags = Flags;
  if (MayCopy && Known->IsCopyable && Known->Work &&
      Known->Work->Row.Rehearsed && !Book.OnlyTwins &&
      driver().CloneGraph(&Known->Staged.Graph, Graph))
    Known->Staged.Graph = nullptr;
  if (Known->Graph &&
      driver().Instantiate(&Known->Instance, Known->Graph, Flags)) {
    Known->Instance = nullptr;
    dropCopy(*Known, "the driver cannot instantiate it twice");
  }
}

SDCOPT_FUNCTION void forgetInstance(void *Instance) {
  Replay *Known = driverIsLoaded() ? replayOf(Instance) : nullptr;
  if (!Known)
    return;
  const RelaxedCalls Relaxed;
  dropCopy(*Known, nullptr);
  dropRehearsal(Known->Staged);
  if (Known->Done)
    driver().DestroyEvent(Known->Done);
  __builtin_memset(Known, 0, sizeof *Known);
}

#define SDCOPT_UNMIRRORED "an update of it could not be mirrored"

SDCOPT_FUNCTION void mirrorUpdate(void *Instance, void *Graph) {
  Replay *Known = driverIsLoaded() ? replayOf(Instance) : nullptr;
  if (!Known || !Known->IsKnown)
    return;
  const RelaxedCalls Relaxed;
  dropRehearsal(Known->Staged);
  if (!Known->Instance)
    dropCopy(*Known, SDCOPT_UNMIRRORED);
  if (budgetNow(ledger()) < 0 && !Known->Instance && !isSummedUp(ledger()))
    return;
  void *Copy = inspect(*Known, Graph), *Result[3] = {};
  if (!Copy || driver().UpdateInstance(Known->Instance, Copy, Result))
    dropCopy(*Known, SDCOPT_UNMIRRORED);
  if (Copy)
    driver().DestroyGraph(Copy);
}

/// Where an update of one node must be repeated. Unless that succeeds, the
/// private instance is given up.
struct Counterpart {
  Replay *Known;
  cudaGraphExec_t Instance;
  cudaGraphNode_t Node;
  bool IsUpdated;

  SDCOPT_FUNCTION Counterpart(void *OwnInstance, void *OwnNode)
      : Known(driverIsLoaded() ? replayOf(OwnInstance) : nullptr),
        Instance(nullptr), Node(nullptr), IsUpdated(false) {
    if (Known && Known->Staged.Graph) {
      const RelaxedCalls Relaxed;
      dropRehearsal(Known->Staged);
    }
    if (Known && Known->Instance &&
        !driver().FindInClone(&Node, OwnNode, Known->Graph))
      Instance = static_cast<cudaGraphExec_t>(Known->Instance);
  }
  SDCOPT_FUNCTION ~Counterpart() {
    if (Known && Known->Instance && !IsUpdated)
      dropCopy(*Known, SDCOPT_UNMIRRORED);
  }

  /// False if the program's own update will do.
  template <typename Launch>
  SDCOPT_FUNCTION bool takesPlain(Job *Work, const Launch &Given) {
    NodeLaunch Changed = {};
    Changed.Launch.gridDim = Given.gridDim;
    Changed.Launch.blockDim = Given.blockDim;
    Changed.Launch.sharedMemBytes = Given.sharedMemBytes;
    Changed.Launch.kernelParams = Given.kernelParams;
    Changed.Launch.extra = Given.extra;
    if (!Work || !makePlain(*Work, Changed))
      return false;
    IsUpdated = !driver().SetKernelOfInstance(Instance, Node, &Changed);
    return true;
  }
  template <typename Launch>
  SDCOPT_FUNCTION bool takesPlain(const Launch &Given) {
    return takesPlain(armKernel(Given.func, nullptr), Given);
  }
};

/// Null for the program's own.
SDCOPT_FUNCTION void *instanceOf(const Replay &Known, Version Which) {
  return Which == Plain       ? Known.Instance
         : Which == Rehearsed ? Known.Staged.Instance
                              : nullptr;
}

SDCOPT_FUNCTION bool mayRehearse(Replay &Known) {
  for (Job **At = Known.Work->Members; Known.Staged.Instance && *At; ++At)
    if ((*At)->IsRehearsedInGraph && isDoubted(**At))
      dropRehearsal(Known.Staged);
  return Known.Staged.Graph != nullptr;
}

/// The replays of one instance follow each other even across streams, and so
/// must those of two. Gives the version that keeps that order.
SDCOPT_FUNCTION Version keepOrder(Replay &Known, Version Wanted, void *Stream) {
  const bool Moves = Known.LastStream && Known.LastStream != keyOf(Stream);
  if (!Moves)
    return Wanted;
  if (Known.Done && !driver().WaitForEvent(Stream, Known.Done, 0))
    return Wanted;
  if (!Known.Done && driver().CreateEvent(&Known.Done, EventWithoutTiming))
    Known.Done = nullptr;
  return instanceOf(Known, Known.Last) ? Known.Last : Twins;
}

SDCOPT_FUNCTION void warnOfUnknownGraph() {
  static bool Warned;
  if (budgetNow(ledger()) >= 0 && SDCOPT_LOAD(ledger().Jobs) &&
      !__atomic_exchange_n(&Warned, true, __ATOMIC_RELAXED))
    SDCOPT_WARN("the budget does not hold for a graph that has conditions, or "
                "was instantiated before there was a budget, or by code that "
                "sdcopt did not compile; its kernels are always protected\n");
}

SDCOPT_FUNCTION cudaError_t launchGraph(cudaError_t (*Real)(cudaGraphExec_t,
                                                            cudaStream_t),
                                        cudaGraphExec_t Instance,
                                        cudaStream_t Given) {
  void *Stream = Given ? Given : reinterpret_cast<cudaStream_t>(LegacyStream);
  armGraph(Stream);
  if (driverIsLoaded() && isLeftToOtherLayer(Instance))
    return Real(Instance, Given);
  Replay *Known = driverIsLoaded() ? replayOf(Instance) : nullptr;
  if (driverIsLoaded() && (!Known || !Known->IsKnown))
    warnOfUnknownGraph();
  if (!Known || !Known->Work || !runsWork(Stream)) {
    noteUnrehearsed();
    return Real(Instance, Given);
  }

  const double Budget = budgetNow(ledger());
  if (Budget >= 0 && !Known->Instance && Known->Work->Row.IsProtected)
    warnOfBudget(*Known->Work, Known->Obstacle);
  const bool Spares = Budget >= 0 && Known->Instance;
  const Offer Choices = {
      Budget,
      Known->Threads,
      {true, false, Spares, (!Spares || Budget > 0) && mayRehearse(*Known)},
      mustRehearse(*Known->Work)};
  Dispatch Call = {};
  Call.Work = Known->Work;
  Call.Stream = Stream;
  choose(Call, Choices);
  const Version Chosen = Call.Which;
  if (Known->Instance || Known->Staged.Graph || Known->Last != Twins)
    Call.Which = keepOrder(*Known, Chosen, Stream);
  if (Call.Which == Rehearsed && !Known->Staged.Instance)
    stageGraph(Known->Staged, *Call.Work->Home, Stream);
  if (Call.Which != Chosen) {
    stopTiming(Call.Timed, Stream, false);
    Call.Timed = nullptr;
  }
  startTiming(Call.Timed, Stream);
  void *Private = instanceOf(*Known, Call.Which);
  Call.WasRefused = Call.Which != Twins &&
                    (!Private || driver().LaunchGraph(Private, Stream));
  Known->Last = Call.WasRefused ? Twins : Call.Which;
  const cudaError_t Status =
      Known->Last == Twins ? Real(Instance, Given) : cudaSuccess;
  finish(Call, Status == cudaSuccess);
  if (Known->Last == Rehearsed) {
    driver().RecordEvent(Known->Staged.Done, Stream);
    if (Known->Staged.HasOthers)
      noteUnrehearsed();
  }
  Known->LastStream = keyOf(Stream);
  if (Known->Done)
    driver().RecordEvent(Known->Done, Stream);
  return Status;
}

} // namespace sdcopt_runtime_v2

#endif
