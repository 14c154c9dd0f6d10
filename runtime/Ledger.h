// What the process knows of its budget and its launches. All copies of this
// release's runtime share it.
#ifndef SDCOPT_RUNTIME_LEDGER_H
#define SDCOPT_RUNTIME_LEDGER_H

#include "runtime/BudgetText.h"
#include "runtime/Estimates.h"
#include "runtime/Shared.h"

namespace sdcopt_runtime_v2 {

enum Version { Twins, Uncapped, Plain, Rehearsed, VersionCount };

/// What the compiler says of a kernel; runtime/Text.h describes each member.
struct KernelRow {
  const char *Name, *Shown, *Uncapped, *Plain;
  double Added, Removed;
  bool IsProtected, WaitsForBlocks, CallsFixedCode, NeedsRehearsal;
  /// Pointers is as in "r0+0w1+8": the use, the parameter, the offset.
  const char *Rehearsed, *Variable, *Pointers;
  unsigned Parameters, Flags;
};

struct Account;
struct Size;

/// One version of a kernel, loaded.
struct Entry {
  enum { AttributeCount = 7 };
  void *Function;
  int MostThreads;
  /// As they were last set.
  int Attributes[AttributeCount], CacheConfig;
};

/// A kernel in one context; or the graphs there that have the same kernels.
struct Job {
  KernelRow Row;
  Account *Home;
  Job *Next;
  Entry Versions[VersionCount];
  bool IsLoaded[VersionCount], WasWarnedOf;
  /// The bytes of local memory that each takes beyond the plain one's.
  int Spills[VersionCount];
  /// The kernels of a graph, and then null.
  Job **Members;
  /// Rehearsals are among the protected ones, and samples of blocks are not.
  unsigned long long Launches, Protected, Rehearsals, Samples;
  Size *Sizes;
  /// Once it can be rehearsed: the kernel that judges it, its Variable, and its
  /// place in the account's Doubts.
  void *Compare;
  char *Name;
  int Seat;
  bool IsPrepared, WasDoubted, IsRehearsedInGraph;
  /// sdcopt never saw its code.
  bool IsForeign;
};

/// In microseconds.
struct Times {
  /// Of all launches, and of those that were protected, had none been.
  double Base, Covered;
  /// What protecting and timing them added.
  double Added;
};

enum Scheme { ByTwins, ByRehearsal, SchemeCount };

/// What a scheme costs in a job's launches of about one size.
struct Expense {
  /// Protected against plain.
  Comparison Cost;
  /// What it adds to a launch, as a share; 0 until it is measured.
  double Overhead;
  unsigned PairsAsked;
};

/// A job's launches of about one size.
struct Size {
  Job *Owner;
  Size *Next;
  int Class;
  /// Of its first launch.
  double Threads;

  /// What follows counts from the last change of the budget.
  struct {
    unsigned Epoch;
    /// The budget chooses between its versions; it has a part in the account.
    bool IsChosen, IsPosted;
    double Launches, Protected[SchemeCount];
    /// The launches up to the last that was timed, and their times.
    double Priced, PricedProtected[SchemeCount];
    Times Closed;
    /// The part of Closed.Covered whose cost may yet be revised.
    double Unsettled[SchemeCount];
    double TimingCost;
    /// What samples of its blocks have added, in launches.
    double Sampled;
    /// Its part of the account's sums.
    double Base, Spent, Round;
  } Now;
  Times Earlier;

  /// The times of plain launches; or, without a choice, of whatever runs.
  Recent Prices;
  double Price;
  bool PricesArePlain;
  Expense By[SchemeCount];
  /// With no budget: the version that is thought fastest, or Plain at first;
  /// each other against it; and when that is next tried.
  Version Favourite;
  Comparison Duels[VersionCount];
  double NextDuel[VersionCount];
  /// A launch could not be rehearsed, so none is tried before this one.
  double NextRehearsal;

  unsigned PricesAsked;
  double LastTimed;
  /// A pair's first launch has been timed, and its second has not.
  bool IsPairOpen;
  /// The last pair was among those that are not charged for.
  bool IsPairFree;
  bool LastCallWasLong;
  /// Samples that said nothing, and were made up for.
  unsigned Retries;
  /// The launches to leave between the two.
  double PairDistance;
  /// Of that first launch, once it is known; else 0.
  double FirstTime;
  Version FirstVersion;
  /// The last sweep in which one of its samples was not ready.
  unsigned long long HeldUp;
};

struct Sample;

/// One context's credit. The GPUs of a process each keep the budget.
struct Account {
  enum { MostStreams = 16, MostRehearsed = 16384, StreamClasses = 256 };
  ContextId Context;
  int Device, Multiprocessors;
  Account *Next;
  /// For rehearsals, and guarded by the ledger's Turn: a pool for their scores,
  /// and for each kernel a word that an inconclusive block sets.
  void *Pool;
  unsigned *Doubts;
  const void *DoubtsOnDevice;
  int Seats;
  bool HasNoTheatre;
  /// The launches and the rehearsals that are being enqueued: in each class of
  /// streams, and in all. Then the launches that have not waited for those.
  struct Traffic {
    int Launching, Rehearsing;
  } InStreams[StreamClasses], InAll;
  unsigned Intrusions;

  /// Guards what follows, and its jobs' sizes. Nothing is enqueued under it.
  sys::Mutex Turn;
  unsigned Epoch;
  /// Sums over the sizes. Worth weighs Base by what protection is worth there,
  /// and Round is the cost of protecting one launch of each.
  double Base, Spent, Worth, Round;
  unsigned long long Launches;
  /// The streams that launched last, when, and how much.
  struct {
    unsigned long Key;
    unsigned long long At;
    double Threads;
  } Streams[MostStreams];
  /// Those in flight, oldest first.
  Sample *First, *Last, *Spare;
  int InFlight;
};

struct Ledger {
  /// Guards the setting of what follows. Launches read it without.
  sys::Mutex Turn;
  /// The process that has read the environment, or 0.
  int Owner;
  bool HasBudget;
  double Budget;
  /// The environment or the program has spoken, and so no build's default
  /// holds.
  bool IsBudgetGiven, IsBudgetChosen;
  /// Counts the budget's changes.
  unsigned Epoch;
  bool SelfTest, HasLog, WantsSummary;
  /// From SDC_VERSION, if IsForced.
  bool IsForced;
  Version Forced;
  /// From SDC_SCHEME, and from SDC_ON_ERROR.
  bool OnlyTwins, OnlyRehearsals, Repairs;
  /// Under Repairs: a launch has run in which a defect would not have shown.
  bool HasUnrehearsed;
  /// A kernel that is in use has a rehearsed version.
  bool HasRehearsed;
  /// The program may ask for a summary.
  bool KeepsTimes;
  /// From SDC_COPY_GRAPHS, or -1.
  int CopiesGraphs;
  /// Empty for standard error.
  Message SummaryPath;

  Account *Accounts;
  Job *Jobs;
  /// By the driver's handle and the context; and, under 0, in any context.
  Table JobOfFunction;
  Table JobOfGraph;
  /// By the instance, and the layer that has seen it made.
  Table Replays;
};

SDCOPT_FUNCTION Ledger &ledger() {
  static Ledger Own, *Joined;
  Ledger *Chosen = SDCOPT_LOAD(Joined);
  if (!Chosen) {
    Chosen = static_cast<Ledger *>(join(LedgerNote, &Own));
    SDCOPT_STORE(Joined, Chosen);
  }
  return *Chosen;
}

/// Negative if every launch is to be protected.
SDCOPT_FUNCTION double budgetNow(Ledger &Book) {
  if (Book.IsForced || Book.SelfTest)
    return Book.Forced == Plain && !Book.SelfTest ? 0 : -1;
  double Budget = 0;
  __atomic_load(&Book.Budget, &Budget, __ATOMIC_RELAXED);
  return SDCOPT_LOAD(Book.HasBudget) ? Budget : -1;
}

/// Whether times are wanted for a summary.
SDCOPT_FUNCTION bool isSummedUp(Ledger &Book) {
  return Book.WantsSummary || Book.KeepsTimes ||
         (Book.HasLog && SDCOPT_LOAD(Book.Epoch));
}

/// The caller holds the ledger's Turn.
SDCOPT_FUNCTION void changeBudget(Ledger &Book, double Budget) {
  if (Book.HasBudget ? !(Budget < Book.Budget || Budget > Book.Budget)
                     : Budget < 0)
    return;
  if (Budget >= 0)
    __atomic_store(&Book.Budget, &Budget, __ATOMIC_RELAXED);
  SDCOPT_STORE(Book.HasBudget, Budget >= 0);
  SDCOPT_STORE(Book.Epoch, Book.Epoch + 1);
}

/// Empty text and "none" stand for no budget. So does unclear text, which gives
/// false.
SDCOPT_FUNCTION bool takeBudget(Ledger &Book, const char *Source,
                                const char *Text) {
  const double Budget = parseBudget(Text);
  const bool IsClear =
      Budget >= 0 || !*skipBlanks(Text) || !sys::compareCaseless(Text, "none");
  if (!IsClear)
    SDCOPT_WARN("ignoring %s%.100s: it must be %s; every launch is protected\n",
                Source, Text, SDCOPT_BUDGET_FORMS);
  changeBudget(Book, Budget);
  return IsClear;
}

/// The caller holds the ledger's Turn.
SDCOPT_FUNCTION void readChoices(Ledger &Book) {
  Book.IsBudgetGiven = *skipBlanks(readText("SDC_BUDGET")) != 0;
  if (!Book.IsBudgetChosen)
    takeBudget(Book, "SDC_BUDGET=", readText("SDC_BUDGET"));
  Book.SelfTest = readNumber("SDC_SELFTEST") == 1;
  Book.HasLog = *readText("SDC_LOG") != 0;

  static const char *const Names[] = {"twin", "uncapped", "plain", "rehearsed"};
  for (int Kind = Twins; Kind < VersionCount; ++Kind)
    if (!sys::compareCaseless(readText("SDC_VERSION"), Names[Kind])) {
      Book.IsForced = true;
      Book.Forced = static_cast<Version>(Kind);
    }
  if (!Book.IsForced)
    ignoreVariable("SDC_VERSION", "twin, uncapped, plain or rehearsed");
  Book.OnlyRehearsals =
      !sys::compareCaseless(readText("SDC_SCHEME"), "rehearsal");
  Book.OnlyTwins = !sys::compareCaseless(readText("SDC_SCHEME"), "twin");
  if (!Book.OnlyRehearsals && !Book.OnlyTwins)
    ignoreVariable("SDC_SCHEME", "twin or rehearsal");
  if (Book.IsForced)
    Book.OnlyTwins = !(Book.OnlyRehearsals = Book.Forced == Rehearsed);
  Book.OnlyTwins |= Book.SelfTest;
  Book.Repairs = !__builtin_strcmp(readText("SDC_ON_ERROR"), "repair");

  Book.CopiesGraphs = readNumber("SDC_COPY_GRAPHS");
  if (Book.CopiesGraphs < 0 || Book.CopiesGraphs > 1) {
    ignoreVariable("SDC_COPY_GRAPHS", "0 or 1");
    Book.CopiesGraphs = -1;
  }
  const int Summary = readNumber("SDC_SUMMARY");
  Book.WantsSummary = Summary && *readText("SDC_SUMMARY");
  if (Summary && Summary != 1)
    readPath("SDC_SUMMARY", Book.SummaryPath);
}

} // namespace sdcopt_runtime_v2

#endif
