// Tells the user, at exit, what was protected and at what cost.
#ifndef SDCOPT_RUNTIME_SUMMARY_H
#define SDCOPT_RUNTIME_SUMMARY_H

#include "runtime/Reports.h"
#include "runtime/Timing.h"

namespace sdcopt_runtime_v2 {

/// A kernel in all contexts, a kind of graph, or the whole process.
struct Tally {
  const KernelRow *Row;
  bool IsGraph;
  double Launches, Protected, Rehearsals, Samples;
  Times Time;
  /// Some was protected with no plain launches to compare.
  bool AddedIsUnknown;
};

SDCOPT_FUNCTION void addTimes(Times &Sum, const Times &More) {
  Sum.Base += More.Base;
  Sum.Covered += More.Covered;
  Sum.Added += More.Added;
}

SDCOPT_FUNCTION Tally &tallyOf(const Job &Work, Tally *All, int &Count) {
  for (int At = 0; At < Count; ++At)
    if (All[At].Row->Name == Work.Row.Name)
      return All[At];
  All[Count].Row = &Work.Row;
  All[Count].IsGraph = Work.Members != nullptr;
  return All[Count++];
}

SDCOPT_FUNCTION void addLaunches(Tally &Sum, const Job &Work,
                                 bool WasRehearsed) {
  Sum.Launches += static_cast<double>(SDCOPT_LOAD(Work.Launches));
  if (Sum.Row->IsProtected)
    Sum.Protected += static_cast<double>(SDCOPT_LOAD(Work.Protected));
  if (WasRehearsed)
    Sum.Rehearsals += static_cast<double>(SDCOPT_LOAD(Work.Rehearsals));
  Sum.Samples += static_cast<double>(SDCOPT_LOAD(Work.Samples));
}

/// Of a launch outside any graph, or 0.
SDCOPT_FUNCTION double priceOf(const Job &Work) {
  for (const Size *At = Work.Sizes; At; At = At->Next)
    if (At->Prices.Added)
      return At->Price;
  return 0;
}

/// A graph is timed whole, so if it holds foreign kernels, its time is shared
/// out by their prices. Without those, none of it counts as protected.
SDCOPT_FUNCTION void shareOut(const Job &Graph, Times &Time, Tally *All,
                              int &Count) {
  bool IsMixed = false, IsPriced = true;
  double Sum = 0;
  for (Job **Member = Graph.Members; Member && *Member; ++Member) {
    IsMixed |= (*Member)->IsForeign;
    IsPriced &= priceOf(**Member) > 0;
    Sum += priceOf(**Member);
  }
  if (!IsMixed)
    return;
  for (Job **Member = Graph.Members; IsPriced && *Member; ++Member) {
    const double Part = priceOf(**Member) / Sum;
    const Times Own = {Part * Time.Base,
                       (*Member)->Row.IsProtected ? Part * Time.Covered : 0, 0};
    addTimes(tallyOf(**Member, All, Count).Time, Own);
  }
  Time.Covered = 0;
  if (IsPriced)
    Time.Base = 0;
}

SDCOPT_FUNCTION void addJob(Job &Work, Tally *All, int &Count) {
  Tally &Own = tallyOf(Work, All, Count);
  addLaunches(Own, Work, true);
  for (Job **Member = Work.Members; Member && *Member; ++Member)
    addLaunches(tallyOf(**Member, All, Count), Work,
                (*Member)->IsRehearsedInGraph);
  sys::lock(&Work.Home->Turn);
  Times Time = {};
  for (const Size *At = Work.Sizes; At; At = At->Next) {
    addTimes(Time, At->Earlier);
    addTimes(Time, timesOf(*At));
    Own.AddedIsUnknown |= !At->Now.IsChosen && protectedOf(*At) > 0;
  }
  shareOut(Work, Time, All, Count);
  addTimes(Own.Time, Time);
  sys::unlock(&Work.Home->Turn);
}

/// With one decimal; or a dash, if Whole is nothing.
SDCOPT_FUNCTION void addShare(Message &To, int Width, double Part,
                              double Whole) {
  if (Whole <= 0)
    return To.add("%*s", Width ? Width + 3 : 0, "-");
  To.addFixed(Width, 100 * Part / Whole, 1);
  To.add("%%");
}

SDCOPT_FUNCTION void addFigures(Message &Record, const Tally &Sum) {
  Record.add(",\"launches\":%.0f,\"protected_launches\":%.0f,\"time_us\":%.0f,"
             "\"protected_time_us\":%.0f,\"added_us\":",
             Sum.Launches, Sum.Protected, Sum.Time.Base, Sum.Time.Covered);
  if (Sum.AddedIsUnknown)
    Record.add("null");
  else
    Record.add("%.0f", Sum.Time.Added);
  addProcess(Record, Timestamp().Text);
  Record.add("}\n");
}

SDCOPT_FUNCTION void describeWhole(Report &To, const Tally &Sum, int Never) {
  const Settings &Wanted = shared().Wanted;
  const double Budget = budgetNow(ledger());
  Message &Text = To.ForPeople;
  Text.add("sdcopt: summary of %s, pid %d", Wanted.Host, sys::processId());
  if (Wanted.Rank != NoRank)
    Text.add(", rank %d", Wanted.Rank);
  Text.add("\n  budget:    ");
  To.Record.add("{\"version\":1,\"event\":\"summary\",\"budget\":");
  if (Budget < 0) {
    Text.add("none");
    To.Record.add("null");
  } else {
    addShare(Text, 0, Budget, 1);
    To.Record.addFixed(0, Budget, 6);
  }
  Text.add("\n  protected: ");
  addShare(Text, 0, Sum.Protected, Sum.Launches);
  Text.add(" of %.0f launches, ", Sum.Launches);
  addShare(Text, 0, Sum.Time.Covered, Sum.Time.Base);
  Text.add(" of their time\n  added:     ");
  if (Sum.AddedIsUnknown)
    Text.add("unknown, for want of plain launches to compare");
  else
    addShare(Text, 0, Sum.Time.Added, Sum.Time.Base);
  Text.add("\n  %10s %9s %9s %11s %7s  %s\n", "launches", "protected", "scheme",
           "time (ms)", "added", "kernel");
  To.Record.add(",\"never_protected\":%d", Never);
  addFigures(To.Record, Sum);
}

SDCOPT_FUNCTION void describeOne(Report &To, const Tally &Sum) {
  const char *Scheme = Sum.Protected <= 0               ? ""
                       : Sum.Rehearsals <= 0            ? "twin"
                       : Sum.Rehearsals < Sum.Protected ? "both"
                                                        : "rehearsal";
  Message &Text = To.ForPeople;
  Text.add("  %10.0f ", Sum.Launches);
  if (*Scheme)
    addShare(Text, 6, Sum.Protected, Sum.Launches);
  else
    Text.add("%9s", Sum.Samples > 0 ? "sampled" : "never");
  Text.add(" %9s ", *Scheme ? Scheme : "-");
  if (Sum.Time.Base > 0)
    Text.addFixed(7, Sum.Time.Base / 1e3, 3);
  else
    Text.add("%11s", "-");
  Text.add(" ");
  addShare(Text, 4, Sum.Time.Added, Sum.AddedIsUnknown ? 0 : Sum.Time.Base);
  Text.add("  %s\n", Sum.Row->Shown);
  To.Record.add("{\"version\":1,\"event\":\"%s\"",
                Sum.IsGraph ? "graph" : "kernel");
  To.Record.addMember("kernel", Sum.Row->Shown);
  To.Record.addMember("scheme", Scheme);
  To.Record.add(",\"rehearsed_launches\":%.0f,\"sampled_launches\":%.0f",
                Sum.Rehearsals, Sum.Samples);
  addFigures(To.Record, Sum);
}

SDCOPT_FUNCTION void sendSummary(Report &Part) {
  const Ledger &Book = ledger();
  if (Book.SummaryPath.Size)
    appendTo(Book.SummaryPath, "summary", Part.ForPeople);
  else if (Book.WantsSummary)
    Part.ForPeople.writeTo(sys::StandardError);
  appendTo(shared().Wanted.Log, "log", Part.Record);
  Part.ForPeople.Size = Part.Record.Size = 0;
}

SDCOPT_FUNCTION void writeSummary(const Tally *All, int Count) {
  Tally Whole = {};
  int Never = 0;
  for (const Tally *At = All; At < All + Count; ++At) {
    // A graph has the time of its kernels, and they have its launches.
    addTimes(Whole.Time, At->Time);
    Whole.AddedIsUnknown |= At->AddedIsUnknown;
    if (At->IsGraph)
      continue;
    Whole.Launches += At->Launches;
    Whole.Protected += At->Protected;
    Never += At->Launches > 0 && At->Protected <= 0;
  }
  Report Part = {};
  describeWhole(Part, Whole, Never);
  for (const Tally *At = All; At < All + Count; ++At) {
    if (Part.Record.Size > Message::Room / 2)
      sendSummary(Part);
    if (At->Launches > 0)
      describeOne(Part, *At);
  }
  sendSummary(Part);
}

/// Null unless it lives already. The caller releases it.
SDCOPT_FUNCTION void *retainLivePrimary(int Device) {
  unsigned Flags = 0;
  int IsActive = 0;
  void *Handle = nullptr;
  if (driver().GetPrimaryState(Device, &Flags, &IsActive) || !IsActive ||
      driver().RetainPrimary(&Handle, Device))
    return nullptr;
  return Handle;
}

/// Only a context that lives may be asked about its events.
SDCOPT_FUNCTION void harvestPrimary(int Device) {
  void *Handle = retainLivePrimary(Device);
  if (!Handle)
    return;
  ContextId Context = 0;
  if (!driver().GetContextId(Handle, &Context))
    harvestContext(Context);
  driver().ReleasePrimary(Device);
}

/// The caller frees them. Null without memory.
SDCOPT_FUNCTION Tally *takeTallies(int &Count) {
  Ledger &Book = ledger();
  harvestCurrent();
  for (const Account *At = SDCOPT_LOAD(Book.Accounts); At; At = At->Next)
    harvestPrimary(At->Device);

  Job *const Jobs = SDCOPT_LOAD(Book.Jobs);
  unsigned long Most = 1;
  for (const Job *At = Jobs; At; At = At->Next)
    ++Most;
  Tally *All = static_cast<Tally *>(__builtin_calloc(Most, sizeof(Tally)));
  for (Job *At = Jobs; All && At; At = At->Next)
    addJob(*At, All, Count);
  return All;
}

SDCOPT_FUNCTION void sumUpAtExit() {
  Ledger &Book = ledger();
  if (Book.Owner != sys::processId() || !isSummedUp(Book))
    return;
  if (!SDCOPT_LOAD(shared().Owner))
    readSettings(shared().Wanted);
  int Count = 0;
  Tally *All = takeTallies(Count);
  if (All)
    writeSummary(All, Count);
  __builtin_free(All);
}

} // namespace sdcopt_runtime_v2

#endif
