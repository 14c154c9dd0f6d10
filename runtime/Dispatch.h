// Launches the version of a kernel that the budget or the clock has chosen.
#ifndef SDCOPT_RUNTIME_DISPATCH_H
#define SDCOPT_RUNTIME_DISPATCH_H

#include "runtime/Rehearsal.h"

namespace sdcopt_runtime_v2 {

SDCOPT_FUNCTION bool isCooperative(const LaunchConfig &Config) {
  for (unsigned At = 0; Config.Attributes && At < Config.AttributeCount; ++At)
    if (Config.Attributes[At].id == cudaLaunchAttributeCooperative &&
        Config.Attributes[At].val.cooperative)
      return true;
  return false;
}

/// The caller holds the account's Turn. Null without memory.
SDCOPT_FUNCTION Size *sizeOf(Job &Work, double Threads) {
  const int Class = __builtin_clzll(
      static_cast<unsigned long long>(least(Threads, 1e18)) | 1);
  for (Size *At = Work.Sizes; At; At = At->Next)
    if (At->Class == Class)
      return At;
  Size *Made = static_cast<Size *>(__builtin_calloc(1, sizeof(Size)));
  if (!Made)
    return nullptr;
  Made->Owner = &Work;
  Made->Class = Class;
  Made->Threads = Threads;
  Made->Favourite = Plain;
  Made->Next = Work.Sizes;
  return Work.Sizes = Made;
}

/// One launch of a job, from the choice of a version until it is enqueued.
struct Dispatch {
  Job *Work;
  /// Both are null for a graph.
  const LaunchConfig *Config;
  void **Values;
  void *Stream;
  Version Which;
  Sample *Timed;
  /// The driver has refused the version, so the named kernel is tried.
  bool WasRefused;
  /// For a rehearsal; or, if it has IsSample, for one before the plain launch.
  Cue Given;
};

/// Only now that it is chosen, since it asks the driver about each pointer.
SDCOPT_FUNCTION bool confirmRehearsal(Dispatch &Call) {
  return !Call.Config ||
         (writeCue(*Call.Work, *Call.Config, Call.Values, Call.Given) &&
          fitsTheatre(Call.Given));
}

SDCOPT_FUNCTION void planSample(Dispatch &Call, Size &Of, double Budget) {
  const double FirstLaunches = 16;
  const LaunchConfig &Config = *Call.Config;
  const double Blocks = threadsIn(Config.Grid, dim3());
  const int Multiprocessors = Call.Work->Home->Multiprocessors;
  int Resident = 0;
  if (Of.Now.Launches > FirstLaunches || Budget * Blocks < Multiprocessors ||
      clusterWidthOf(*Call.Work, Config) ||
      !writeCue(*Call.Work, Config, Call.Values, Call.Given))
    return;
  mirrorAttributes(*Call.Work, Rehearsed);
  if (driver().GetOccupancy(&Resident, Call.Work->Versions[Rehearsed].Function,
                            static_cast<int>(threadsIn(dim3(), Config.Block)),
                            Config.SharedBytes, 0) ||
      !Resident)
    return;
  const double Part =
      blocksToSample(Of, Budget, Blocks, Resident * Multiprocessors);
  if (Part > 0)
    takeSample(Call.Given, static_cast<unsigned>(least(Part, 1 << 20)),
               lotOf(Call.Work->Launches));
}

SDCOPT_FUNCTION Choice chooseFor(Size &Of, const Offer &Given,
                                 unsigned long long Number) {
  return Given.Fits[Plain]
             ? chooseWithin(Of, Given, Number)
             : chooseFastest(Of, Given,
                             Given.Budget > 0 || isSummedUp(ledger()));
}

SDCOPT_FUNCTION void chooseByTimes(Dispatch &Call, Offer Given,
                                   unsigned long long Number) {
  enum { LaunchesPerSweep = 64 };
  Ledger &Book = ledger();
  Account &Home = *Call.Work->Home;
  sys::lock(&Home.Turn);
  noteLaunch(Home, Call.Stream, Given.Threads);
  harvest(Home, Home.Launches % LaunchesPerSweep == 0);
  if (Size *Of = sizeOf(*Call.Work, Given.Threads)) {
    keepUp(*Of, SDCOPT_LOAD(Book.Epoch), Given.Fits[Plain]);
    Given.Fits[Rehearsed] &= Of->Now.Launches >= Of->NextRehearsal;
    Choice Taken = chooseFor(*Of, Given, Number);
    if (Taken.Which == Rehearsed && !confirmRehearsal(Call)) {
      // The next launches will likely be alike, and twins should have their
      // part of the budget.
      if (Given.Fits[Plain] && !Given.MustRehearse)
        Of->NextRehearsal = Of->Now.Launches + 4 / most(Given.Budget, 1e-3);
      Given.Fits[Rehearsed] = false;
      Taken = chooseFor(*Of, Given, Number);
    }
    if (Book.IsForced && Book.Forced != Rehearsed)
      Taken.Which = Call.Which;
    if (Taken.Timing != Untimed && !spareSample(Home))
      Taken.Timing = Untimed;
    if (Taken.Which == Plain && Given.Fits[Rehearsed] && Call.Config)
      planSample(Call, *Of, Given.Budget);
    enter(*Of, Taken);
    if (Taken.Timing != Untimed)
      Call.Timed = openSample(Home, *Of, Taken, Call.Stream);
    Call.Which = Taken.Which;
  }
  sys::unlock(&Home.Turn);
}

/// A kernel with nothing to choose or to time takes no lock.
SDCOPT_FUNCTION void choose(Dispatch &Call, const Offer &Given) {
  Ledger &Book = ledger();
  const unsigned long long Number =
      __atomic_add_fetch(&Call.Work->Launches, 1, __ATOMIC_RELAXED);
  beginLaunching(*Call.Work->Home, Call.Stream);
  Call.Which = Given.Fits[Plain]      ? Plain
               : Given.Fits[Uncapped] ? Uncapped
                                      : Twins;
  if (Given.Budget > 0 || isSummedUp(Book) || Given.Fits[Rehearsed] ||
      (Call.Which == Uncapped && !Book.IsForced))
    chooseByTimes(Call, Given, Number);
}

SDCOPT_FUNCTION void noteUnrehearsed() {
  if (ledger().Repairs)
    SDCOPT_STORE(ledger().HasUnrehearsed, true);
}

SDCOPT_FUNCTION void finish(Dispatch &Call, bool Launched) {
  if (!Call.Work)
    return;
  stopTiming(Call.Timed, Call.Stream, Launched && !Call.WasRefused);
  endLaunching(*Call.Work->Home, Call.Stream);
  if (!Launched)
    __atomic_sub_fetch(&Call.Work->Launches, 1, __ATOMIC_RELAXED);
  else if (Call.Which != Plain || Call.WasRefused)
    __atomic_add_fetch(&Call.Work->Protected, 1, __ATOMIC_RELAXED);
  if (Launched && Call.Which == Rehearsed && !Call.WasRefused)
    __atomic_add_fetch(&Call.Work->Rehearsals, 1, __ATOMIC_RELAXED);
  else if (Launched)
    noteUnrehearsed();
  if (Launched && Call.WasRefused && Call.Which == Plain)
    warnOfBudget(*Call.Work, "the driver refuses to launch its plain version");
}

/// Whether the user, or the kernel, leaves no choice of scheme.
SDCOPT_FUNCTION bool mustRehearse(const Job &Work) {
  return ledger().OnlyRehearsals || ledger().Repairs || Work.Row.NeedsRehearsal;
}

SDCOPT_FUNCTION Offer offerFor(Job &Work, const LaunchConfig &Config,
                               void **Values) {
  Ledger &Book = ledger();
  Offer Given = {budgetNow(Book),
                 threadsIn(Config.Grid, Config.Block),
                 {true},
                 mustRehearse(Work)};
  if (Given.Budget >= 0 && Work.Row.IsProtected) {
    Given.Fits[Plain] = fits(Work, Plain, Config.Block);
    if (!Given.Fits[Plain])
      warnOfBudget(Work, "it has no plain version for this GPU and launch, so "
                         "it is always protected");
    else if (Work.Row.CallsFixedCode)
      warnOfBudget(Work, "what it calls in other units or through pointers is "
                         "always protected");
  }
  const bool MayProtect = !Given.Fits[Plain] || Given.Budget > 0;
  Given.Fits[Uncapped] = Work.Row.Uncapped && MayProtect &&
                         (!Book.IsForced || Book.Forced == Uncapped) &&
                         !isCooperative(Config) &&
                         fits(Work, Uncapped, Config.Block);
  Given.Fits[Rehearsed] = MayProtect && mayRehearse(Work, Config, Values);
  return Given;
}

/// The driver leaves the program's last error alone, so a failure here can
/// still be left to the named kernel.
SDCOPT_FUNCTION int launchVersion(Job &Work, Version Which,
                                  const LaunchConfig &Config, void **Values) {
  if (Which != Twins)
    mirrorAttributes(Work, Which);
  return driver().Launch(&Config, Work.Versions[Which].Function, Values,
                         nullptr);
}

/// A kernel that never waits for its grid may have lost occupancy to its twins.
SDCOPT_FUNCTION bool launchResident(Dispatch &Call, const LaunchConfig &Config,
                                    void **Values) {
  Job &Work = *Call.Work;
  const int Status = launchVersion(Work, Twins, Config, Values);
  if (Status != CooperativeLaunchTooLarge || !fits(Work, Plain, Config.Block) ||
      launchVersion(Work, Plain, Config, Values))
    return !Status;
  Call.Which = Plain;
  if (!__atomic_exchange_n(&Work.WasWarnedOf, true, __ATOMIC_RELAXED))
    SDCOPT_WARN("%s runs unprotected where its cooperative grid leaves no room "
                "for the checks\n",
                Work.Row.Shown);
  return true;
}

/// Gives true if it has launched the kernel. Otherwise the caller launches what
/// the program named. Either way finish() follows.
SDCOPT_FUNCTION bool beginJob(Dispatch &Call, Job &Work,
                              const LaunchConfig &Config, void **Values) {
  // The program's graph holds the kernel that it named.
  if (!runsWork(Config.Stream))
    return false;
  const int ErrorBefore = *sys::errorNumber();
  Call.Work = &Work;
  Call.Config = &Config;
  Call.Values = Values;
  Call.Stream = Config.Stream;
  choose(Call, offerFor(Work, Config, Values));
  if (Call.Given.Flags & IsSample &&
      rehearse(Work, Config, Values, Call.Given, nullptr) == Judged)
    __atomic_add_fetch(&Work.Samples, 1, __ATOMIC_RELAXED);
  startTiming(Call.Timed, Call.Stream);
  bool Launched = false;
  if (Call.Which == Rehearsed) {
    const Performance Done =
        rehearse(Work, Config, Values, Call.Given, Call.Timed);
    Launched = Done != NotBegun;
    Call.WasRefused = !Launched;
    if (Done == Unjudged)
      Call.Which = Plain;
  } else if (Call.Which != Twins) {
    Launched = !launchVersion(Work, Call.Which, Config, Values);
    Call.WasRefused = !Launched;
  } else if (Work.Row.Plain && !Work.Row.WaitsForBlocks &&
             isCooperative(Config)) {
    Launched = launchResident(Call, Config, Values);
  }
  *sys::errorNumber() = ErrorBefore;
  return Launched;
}

/// Arms the kernel first.
SDCOPT_FUNCTION bool begin(Dispatch &Call, const void *Kernel,
                           const LaunchConfig &Config, void **Values) {
  Job *Work = armKernel(Kernel, Config.Stream);
  return Work && beginJob(Call, *Work, Config, Values);
}

template <typename Handle>
SDCOPT_FUNCTION cudaError_t launchGrid(
    cudaError_t (*Real)(Handle, dim3, dim3, void **, size_t, cudaStream_t),
    Handle Kernel, dim3 Grid, dim3 Block, void **Values, size_t SharedBytes,
    cudaStream_t Stream, void *Default, bool IsCooperative) {
  cudaLaunchAttribute Cooperative = {};
  Cooperative.id = cudaLaunchAttributeCooperative;
  Cooperative.val.cooperative = 1;
  const LaunchConfig Config = {Grid,
                               Block,
                               static_cast<unsigned>(SharedBytes),
                               Stream ? Stream : Default,
                               IsCooperative ? &Cooperative : nullptr,
                               IsCooperative};
  Dispatch Call = {};
  const cudaError_t Status =
      begin(Call, Kernel, Config, Values)
          ? cudaSuccess
          : Real(Kernel, Grid, Block, Values, SharedBytes, Stream);
  finish(Call, Status == cudaSuccess);
  return Status;
}

SDCOPT_FUNCTION cudaError_t launchConfigured(
    cudaError_t (*Real)(const cudaLaunchConfig_t *, const void *, void **),
    const cudaLaunchConfig_t *Given, const void *Kernel, void **Values,
    void *Default) {
  if (!Given)
    return Real(Given, Kernel, Values);
  const LaunchConfig Config = {Given->gridDim,
                               Given->blockDim,
                               static_cast<unsigned>(Given->dynamicSmemBytes),
                               Given->stream ? Given->stream : Default,
                               Given->attrs,
                               Given->numAttrs};
  Dispatch Call = {};
  const cudaError_t Status = begin(Call, Kernel, Config, Values)
                                 ? cudaSuccess
                                 : Real(Given, Kernel, Values);
  finish(Call, Status == cudaSuccess);
  return Status;
}

} // namespace sdcopt_runtime_v2

#endif
