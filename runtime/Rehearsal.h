// Enqueues a rehearsal: a dry launch, the real one, a vote and their
// comparison. Its scores are allocated in the order of its stream, so it alone
// owns them.
#ifndef SDCOPT_RUNTIME_REHEARSAL_H
#define SDCOPT_RUNTIME_REHEARSAL_H

#include "runtime/Arming.h"
#include "runtime/Score.h"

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
  Home.HasNoTheatre = true;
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
      driver().GetDeviceAddress(&Home.DoubtsOnDevice, Memory, 0))
    return false;
  Home.Doubts = static_cast<unsigned *>(Memory);
  return true;
}

/// Loads all that its rehearsals need. False if there can be none.
SDCOPT_FUNCTION bool prepareRehearsals(Job &Work) {
  if (SDCOPT_LOAD(Work.Compare) || !load(Work, Rehearsed))
    return SDCOPT_LOAD(Work.Compare) != nullptr;
  const RelaxedCalls Relaxed;
  Account &Home = *Work.Home;
  void *Module = nullptr, *Compare = nullptr;
  sys::lock(&ledger().Turn);
  if (!Work.Compare && Home.Rehearsing < Account::MostRehearsed &&
      openTheatre(Home) &&
      !driver().GetModule(&Module, Work.Versions[Twins].Function) &&
      !driver().GetFunction(&Compare, Module, SDCOPT_COMPARE_SYMBOL)) {
    Work.Seat = Home.Rehearsing++;
    SDCOPT_STORE(Work.Compare, Compare);
  }
  sys::unlock(&ledger().Turn);
  return Work.Compare != nullptr;
}

/// Whether no allocation that the kernel only reads is one that it writes.
SDCOPT_FUNCTION bool areApart(const KernelRow &Row, void **Values) {
  // Anything nearer to 0 is null, or an offset.
  const long LeastAddress = 1L << 40;
  char *Starts[2][64];
  int Counts[2] = {};
  for (const char *At = Row.Pointers; At && *At;) {
    char *End = nullptr;
    const bool IsWritten = *At == 'w';
    const long Index = sys::parseNumber(At + 1, &End, 10),
               Offset = sys::parseNumber(End + 1, &End, 10);
    At = End;
    long Address = 0;
    __builtin_memcpy(&Address, static_cast<char *>(Values[Index]) + Offset,
                     sizeof Address);
    if (Address < LeastAddress && Address > -LeastAddress)
      continue;
    char *&Start = Starts[IsWritten][Counts[IsWritten]++];
    if (driver().GetPointerAttribute(static_cast<void *>(&Start), RangeStart,
                                     Address))
      return false;
    for (int Other = 0; Other < Counts[!IsWritten]; ++Other)
      if (Starts[!IsWritten][Other] == Start)
        return false;
  }
  return true;
}

/// A launch with attributes might fire an event, or start a dependent kernel.
SDCOPT_FUNCTION bool canRehearse(Job &Work, const LaunchConfig &Config,
                                 void **Values) {
  const double MostBlocks = 1 << 22;
  if (Config.AttributeCount || (!Values && Work.Row.Parameters) ||
      threadsIn(Config.Grid, dim3()) > MostBlocks || !prepareRehearsals(Work) ||
      !fits(Work, Rehearsed, Config.Block) ||
      attributeOf(Work.Versions[Twins].Function, ClusterWidth))
    return false;
  if (!SDCOPT_LOAD(Work.Home->Doubts[Work.Seat]))
    return areApart(Work.Row, Values);
  if (!__atomic_exchange_n(&Work.WasDoubted, true, __ATOMIC_RELAXED))
    SDCOPT_WARN("some blocks of %s went unchecked, since their rehearsal read "
                "or gave something else; it takes twins from now on\n",
                Work.Row.Shown);
  return false;
}

/// Gives true if the real launch has been enqueued.
SDCOPT_FUNCTION bool rehearse(Job &Work, const LaunchConfig &Config,
                              void **Values) {
  enum { Judges = 256 };
  const RelaxedCalls Relaxed;
  const Account &Home = *Work.Home;
  unsigned Blocks = Config.Grid.x * Config.Grid.y * Config.Grid.z;
  Cue Given = {};
  if (!Blocks || driver().AllocateInOrder(&Given.Scores, Blocks * sizeof(Score),
                                          Home.Pool, Config.Stream))
    return false;
  void *All[MostParameters + 1];
  for (unsigned At = 0; At < Work.Row.Parameters; ++At)
    All[At] = Values[At];
  All[Work.Row.Parameters] = &Given;
  mirrorAttributes(Work, Rehearsed);

  int Status =
      driver().Fill(Given.Scores, 0, Blocks * sizeof(Score), Config.Stream);
  bool HasRun = false;
  for (; !Status && Given.Which < RunCount; ++Given.Which) {
    // Where the real run may have changed the inputs, a vote could stray.
    const bool Votes = Given.Which == VoteRun;
    LaunchConfig Wider = Config;
    Given.Shift = Votes ? 2 : Given.Which == DryRun;
    Wider.Grid.x += Given.Shift;
    if (!Votes || Work.Row.KeepsInputs)
      Status = driver().Launch(&Wider, Work.Versions[Rehearsed].Function, All,
                               nullptr);
    HasRun |= !Status && Given.Which == RealRun;
  }
  const unsigned *Doubt =
      static_cast<const unsigned *>(Home.DoubtsOnDevice) + Work.Seat;
  dim3 Grid = Config.Grid;
  void *Judged[] = {static_cast<void *>(&Given.Scores), &Grid.x, &Grid.y,
                    &Blocks, static_cast<void *>(&Doubt)};
  const LaunchConfig Judging = {dim3((Blocks + Judges - 1) / Judges),
                                dim3(Judges),
                                0,
                                Config.Stream,
                                nullptr,
                                0};
  if (HasRun &&
      (Status || driver().Launch(&Judging, Work.Compare, Judged, nullptr)))
    SDCOPT_WARN(
        "a launch of %s went unchecked: the driver refused to finish its "
        "rehearsal\n",
        Work.Row.Shown);
  driver().FreeInOrder(Given.Scores, Config.Stream);
  return HasRun;
}

} // namespace sdcopt_runtime_v2

#endif
