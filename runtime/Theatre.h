// What a rehearsal needs loaded and allocated, and which launches allow one.
#ifndef SDCOPT_RUNTIME_THEATRE_H
#define SDCOPT_RUNTIME_THEATRE_H

#include "runtime/Arming.h"
#include "runtime/Steps.h"

namespace sdcopt_runtime_v2 {

/// The driver's CUmemPoolProps.
struct PoolProperties {
  int Kind, Handles, PlaceKind, Device;
  char Rest[72];
};

/// The caller holds the ledger's Turn. False if the GPU cannot rehearse.
SDCOPT_FUNCTION bool openTheatre(Account &Home) {
  if (Home.Doubts || Home.HasNoTheatre)
    return Home.Doubts != nullptr;
  const PoolProperties Wanted = {PinnedMemory, 0, OnDevice, Home.Device, {}};
  // The pool keeps what it has, and never makes one stream wait for another.
  unsigned long long Kept = ~0UL;
  int Waits = 0;
  const unsigned long Bytes = Account::MostRehearsed * sizeof(unsigned);
  void *Memory = sys::mapMemory(nullptr, Bytes, sys::ReadAndWrite,
                                sys::PrivateAndAnonymous, -1, 0);
  if (reinterpret_cast<long>(Memory) == -1 ||
      driver().CreatePool(&Home.Pool, &Wanted) ||
      driver().SetPoolAttribute(Home.Pool, ReleaseThreshold, &Kept) ||
      driver().SetPoolAttribute(Home.Pool, InternalDependencies, &Waits) ||
      driver().RegisterMemory(Memory, Bytes, PortableAndMapped) ||
      driver().GetDeviceAddress(&Home.DoubtsOnDevice, Memory, 0)) {
    Home.HasNoTheatre = true;
    return false;
  }
  Home.Doubts = static_cast<unsigned *>(Memory);
  return true;
}

/// Loads all that its rehearsals need. False if there can be none.
SDCOPT_FUNCTION bool prepareRehearsals(Job &Work) {
  if (ledger().OnlyTwins || SDCOPT_LOAD(Work.IsPrepared) ||
      !load(Work, Plain) || !load(Work, Rehearsed))
    return SDCOPT_LOAD(Work.Compare) != nullptr;
  const RelaxedCalls Relaxed;
  Account &Home = *Work.Home;
  void *Module = nullptr, *Compare = nullptr;
  unsigned long Bytes = 0;
  sys::lock(&ledger().Turn);
  if (!Work.Compare && Home.Seats < Account::MostRehearsed &&
      openTheatre(Home) &&
      !driver().GetModule(&Module, Work.Versions[Twins].Function) &&
      !driver().GetFunction(&Compare, Module, SDCOPT_COMPARE_SYMBOL) &&
      !driver().GetGlobal(&Work.Name, &Bytes, Module, Work.Row.Variable)) {
    // This loads it.
    attributeOf(Compare, RegisterCount);
    Work.Seat = Home.Seats++;
    SDCOPT_STORE(Work.Compare, Compare);
  }
  SDCOPT_STORE(Work.IsPrepared, true);
  sys::unlock(&ledger().Turn);
  return Work.Compare != nullptr;
}

SDCOPT_FUNCTION bool isDoubted(Job &Work) {
  if (!SDCOPT_LOAD(Work.Home->Doubts[Work.Seat]))
    return false;
  if (!__atomic_exchange_n(&Work.WasDoubted, true, __ATOMIC_RELAXED))
    SDCOPT_WARN("some blocks of %s went unchecked, since their rehearsal read "
                "or gave something else; it takes twins from now on\n",
                Work.Row.Shown);
  return true;
}

enum { MostAttributes = 8 };

/// What is quick to tell. A launch's other attributes might fire an event, or
/// need all its blocks resident.
SDCOPT_FUNCTION bool mayRehearse(Job &Work, const LaunchConfig &Config,
                                 void **Values) {
  if (!Work.Row.Rehearsed || (!Values && Work.Row.Parameters) ||
      Config.AttributeCount > MostAttributes ||
      (!Config.Attributes && Config.AttributeCount))
    return false;
  for (unsigned At = 0; At < Config.AttributeCount; ++At) {
    const cudaLaunchAttribute &Given = Config.Attributes[At];
    switch (static_cast<int>(Given.id)) {
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributeAccessPolicyWindow:
    case cudaLaunchAttributeClusterDimension:
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributeProgrammaticStreamSerialization:
    case cudaLaunchAttributePriority:
      break;
    default:
      if (Given.id != cudaLaunchAttributeCooperative || Given.val.cooperative)
        return false;
    }
  }
  return prepareRehearsals(Work) && fits(Work, Rehearsed, Config.Block) &&
         !isDoubted(Work);
}

enum Overlap { Apart, FoldedOverlap, Overlapping };

/// How the allocations that the kernel reads lie to those that it writes.
SDCOPT_FUNCTION Overlap overlapIn(const KernelRow &Row, void **Values) {
  enum { MostPointers = 64 };
  // Anything nearer to 0 is null, or an offset.
  const long LeastAddress = 1L << 32;
  char *Starts[MostPointers], Uses[MostPointers];
  long Keys[MostPointers];
  int Count = 0;
  Overlap Found = Apart;
  // The pointers that are written come last.
  for (const char *At = Row.Pointers; At && *At;) {
    char *End = nullptr, *Start = nullptr;
    const char Use = *At;
    const long Index = sys::parseNumber(At + 1, &End, 10),
               Offset = sys::parseNumber(End + 1, &End, 10);
    At = End;
    const long Key = Index << 32 | Offset;
    const char *Word = static_cast<char *>(Values[Index]) + Offset;
    long Address = 0;
    __builtin_memcpy(&Address, Word, sizeof Address);
    if (Address < LeastAddress && Address > -LeastAddress)
      continue;
    if (Use == 'n' || Count == MostPointers ||
        driver().GetPointerAttribute(static_cast<void *>(&Start), RangeStart,
                                     Address))
      return Overlapping;
    for (int Other = 0; Use == 'w' && Other < Count; ++Other)
      if (Starts[Other] == Start && Found != Overlapping &&
          (Uses[Other] != 'u' || Keys[Other] != Key))
        Found = Uses[Other] == 'f' ? FoldedOverlap : Overlapping;
    Starts[Count] = Start;
    Uses[Count] = Use;
    Keys[Count] = Key;
    Count += Use != 'w';
  }
  return Found;
}

SDCOPT_FUNCTION unsigned
blocksInCluster(const cudaLaunchAttributeValue &Given) {
  return Given.clusterDim.x * Given.clusterDim.y * Given.clusterDim.z;
}

/// 0 if its blocks form no clusters.
SDCOPT_FUNCTION unsigned clusterWidthOf(const Job &Work,
                                        const LaunchConfig &Config) {
  for (unsigned At = 0; At < Config.AttributeCount; ++At) {
    const cudaLaunchAttributeValue &Given = Config.Attributes[At].val;
    if (Config.Attributes[At].id == cudaLaunchAttributeClusterDimension)
      return blocksInCluster(Given) > 1 ? Given.clusterDim.x : 0;
  }
  return attributeOf(Work.Versions[Twins].Function, ClusterWidth);
}

/// Fills in the cue for the whole grid, all but its scores. False if this
/// launch cannot be rehearsed.
SDCOPT_FUNCTION bool writeCue(const Job &Work, const LaunchConfig &Config,
                              void **Values, Cue &Made) {
  const double Blocks = threadsIn(Config.Grid, dim3());
  const Overlap Found = overlapIn(Work.Row, Values);
  if (Found == Overlapping || Blocks < 1 || Blocks > __INT_MAX__ / 2)
    return false;
  __builtin_memset(&Made, 0, sizeof Made);
  Made.Name = Work.Name;
  Made.Box = shared().Armed.find(nullptr, Work.Home->Context);
  Made.Doubt =
      static_cast<const unsigned *>(Work.Home->DoubtsOnDevice) + Work.Seat;
  Made.Grid[0] = Made.Part[0] = Config.Grid.x;
  Made.Grid[1] = Made.Part[1] = Config.Grid.y;
  Made.Grid[2] = Made.Part[2] = Config.Grid.z;
  Made.Blocks = static_cast<unsigned>(Blocks);
  const unsigned Width = clusterWidthOf(Work, Config);
  Made.ClusterWidth = Width ? Width : 1;
  Made.Flags = Work.Row.Flags;
  if (Found == FoldedOverlap) {
    Made.Overlap = ~0U;
    Made.Flags |= MayReadOwn;
  }
  // The blocks of a cluster wait for each other, so none may leave by itself.
  if (Width || Made.Flags & MayReadOwn)
    Made.Flags &= ~(Votes | Repairs);
  if (!ledger().Repairs || !Made.Box)
    Made.Flags &= ~Repairs;
  return true;
}

/// Their scores take 48 bytes each, or 64 for repairs.
SDCOPT_FUNCTION bool fitsTheatre(const Cue &Whole) {
  return Whole.Blocks <= 1U << 22;
}

/// Narrows the cue to a box of at most that many blocks, placed by Lot.
SDCOPT_FUNCTION void takeSample(Cue &Whole, unsigned Blocks, double Lot) {
  Whole.Flags = IsSample | Votes;
  Whole.Blocks = 1;
  for (int Axis = 0; Axis < 3; ++Axis) {
    const unsigned Room = Blocks / Whole.Blocks;
    Whole.Part[Axis] = Room < Whole.Grid[Axis] ? Room : Whole.Grid[Axis];
    Whole.First[Axis] =
        static_cast<unsigned>(Lot * (Whole.Grid[Axis] - Whole.Part[Axis] + 1));
    Whole.Blocks *= Whole.Part[Axis];
  }
}

} // namespace sdcopt_runtime_v2

#endif
