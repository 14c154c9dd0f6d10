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
  Made->Next = Work.Sizes;
  return Work.Sizes = Made;
}

/// One launch of a job, from the choice of a version until it is enqueued.
struct Dispatch {
  Job *Work;
  void *Stream;
  Version Which;
  Sample *Timed;
  /// The driver has refused the version, so the named kernel is tried.
  bool WasRefused;
};

struct Offer {
  double Budget, Threads;
  bool PlainFits, UncappedFits, Rehearses;
};

SDCOPT_FUNCTION void chooseByTimes(Dispatch &Call, const Offer &Given,
                                   unsigned long long Number) {
  enum { LaunchesPerSweep = 64 };
  Ledger &Book = ledger();
  Account &Home = *Call.Work->Home;
  sys::lock(&Home.Turn);
  noteLaunch(Home, Call.Stream, Given.Threads);
  harvest(Home, Home.Launches % LaunchesPerSweep == 0);
  if (Size *Of = sizeOf(*Call.Work, Given.Threads)) {
    keepUp(*Of, SDCOPT_LOAD(Book.Epoch), Given.PlainFits);
    Choice Taken =
        Given.PlainFits
            ? chooseWithin(*Of, Given.Budget, Number,
                           Given.Rehearses
                               ? Rehearsed
                               : favouriteOf(*Of, Given.UncappedFits))
            : chooseFastest(*Of, Given.UncappedFits && !Book.IsForced,
                            Given.Budget > 0 || isSummedUp(Book));
    if (Book.IsForced || Call.Which == Rehearsed)
      Taken.Which = Call.Which;
    if (Taken.Timing != Untimed && !spareSample(Home))
      Taken.Timing = Untimed;
    enter(*Of, Taken);
    if (Taken.Timing != Untimed)
      Call.Timed = openSample(Home, *Of, Taken, Call.Stream);
    Call.Which = Taken.Which;
  }
  sys::unlock(&Home.Turn);
}

/// Most runs have nothing to time, and take no lock.
SDCOPT_FUNCTION void choose(Dispatch &Call, const Offer &Given) {
  Ledger &Book = ledger();
  const unsigned long long Number =
      __atomic_add_fetch(&Call.Work->Launches, 1, __ATOMIC_RELAXED);
  Call.Which = Given.PlainFits      ? Plain
               : Given.Rehearses    ? Rehearsed
               : Given.UncappedFits ? Uncapped
                                    : Twins;
  if (Given.Budget > 0 || isSummedUp(Book) ||
      (Call.Which == Uncapped && !Book.IsForced))
    chooseByTimes(Call, Given, Number);
}

SDCOPT_FUNCTION void finish(Dispatch &Call, bool Launched) {
  if (!Call.Work)
    return;
  stopTiming(Call.Timed, Call.Stream, Launched && !Call.WasRefused);
  if (!Launched)
    __atomic_sub_fetch(&Call.Work->Launches, 1, __ATOMIC_RELAXED);
  else if (Call.Which != Plain || Call.WasRefused)
    __atomic_add_fetch(&Call.Work->Protected, 1, __ATOMIC_RELAXED);
  if (Launched && Call.Which == Rehearsed && !Call.WasRefused)
    __atomic_add_fetch(&Call.Work->Rehearsals, 1, __ATOMIC_RELAXED);
  if (Launched && Call.WasRefused && Call.Which == Plain)
    warnOfBudget(*Call.Work, "the driver refuses to launch its plain version");
}

SDCOPT_FUNCTION Offer offerFor(Job &Work, const LaunchConfig &Config,
                               void **Values) {
  Ledger &Book = ledger();
  Offer Given = {budgetNow(Book), threadsIn(Config.Grid, Config.Block), false,
                 false, false};
  if (Given.Budget >= 0 && Work.Row.IsProtected) {
    Given.PlainFits = fits(Work, Plain, Config.Block);
    if (!Given.PlainFits)
      warnOfBudget(Work, "it has no plain version for this GPU and launch, so "
                         "it is always protected");
    else if (Work.Row.CallsFixedCode)
      warnOfBudget(Work, "what it calls in other units or through pointers is "
                         "always protected");
  }
  const bool MayProtect = !Given.PlainFits || Given.Budget > 0;
  Given.Rehearses =
      Book.Rehearses && MayProtect && canRehearse(Work, Config, Values);
  Given.UncappedFits = Work.Row.Uncapped && MayProtect && !Given.Rehearses &&
                       (!Book.IsForced || Book.Forced == Uncapped) &&
                       !isCooperative(Config) &&
                       fits(Work, Uncapped, Config.Block);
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

/// Arms the kernel, and gives true if it has launched it too. Otherwise the
/// caller launches what the program named. Either way finish() follows.
SDCOPT_FUNCTION bool begin(Dispatch &Call, const void *Kernel,
                           const LaunchConfig &Config, void **Values) {
  Job *Work = armKernel(Kernel, Config.Stream);
  if (!Work)
    return false;
  // The program's graph holds the kernel that it named.
  if (!runsWork(Config.Stream))
    return false;
  const int ErrorBefore = *sys::errorNumber();
  Call.Work = Work;
  Call.Stream = Config.Stream;
  choose(Call, offerFor(*Work, Config, Values));
  startTiming(Call.Timed, Call.Stream);
  bool Launched = false;
  if (Call.Which != Twins) {
    Launched = Call.Which == Rehearsed
                   ? rehearse(*Work, Config, Values)
                   : !launchVersion(*Work, Call.Which, Config, Values);
    Call.WasRefused = !Launched;
  } else if (Work->Row.Plain && !Work->Row.WaitsForBlocks &&
             isCooperative(Config)) {
    Launched = launchResident(Call, Config, Values);
  }
  *sys::errorNumber() = ErrorBefore;
  return Launched;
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
