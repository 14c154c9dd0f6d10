// The thread that watches the mailboxes. It alone reports, so reports never
// mix, and no signal that a write raises can reach the program.
#ifndef SDCOPT_RUNTIME_WATCHER_H
#define SDCOPT_RUNTIME_WATCHER_H

#include "runtime/Ending.h"
#include "runtime/Reports.h"

namespace sdcopt_runtime_v2 {

enum {
  PollsForQuiet = 100,
  PollsBetweenCounts = 1000,
  PollsForPlace = 2000,
  PollsForWatcher = 10000
};

SDCOPT_FUNCTION bool hasUnreadPlace(const Mailbox &Box) {
  return static_cast<int>(SDCOPT_LOAD(Box.Claimed) - SDCOPT_LOAD(Box.Taken)) >
         0;
}

SDCOPT_FUNCTION void takePlace(Watched &From) {
  const Place &Next = From.Box.Places[From.Box.Taken % MailboxPlaces];
  const unsigned Number = From.Box.Taken + 1;
  int Left = PollsForPlace;
  while (SDCOPT_LOAD(Next.Number) != Number && keepWaiting(Left)) {
  }
  reportDetection(*From.Device,
                  SDCOPT_LOAD(Next.Number) == Number ? &Next : nullptr);
  SDCOPT_STORE(From.Box.Taken, Number);
}

/// Gives the count of failures that it has judged.
SDCOPT_FUNCTION long long endUnlessRepaired(const Mailbox &Box) {
  Shared &State = shared();
  const long long Count = SDCOPT_LOAD(Box.Failures);
  sys::lock(&State.Turn);
  if (!State.Continue && !State.Ending && Count > SDCOPT_LOAD(Box.Repaired))
    beginToEnd();
  sys::unlock(&State.Turn);
  return Count;
}

/// One flip spoils one block. More may be a defect, which only a rehearsal
/// would have seen.
SDCOPT_FUNCTION void endIfDefective(Watched &From) {
  Shared &State = shared();
  if (From.Settled < 2 || !SDCOPT_LOAD(ledger().HasUnrehearsed))
    return;
  sys::lock(&State.Turn);
  const bool Ends = !State.Continue && !State.Ending;
  if (Ends)
    beginToEnd();
  sys::unlock(&State.Turn);
  if (Ends)
    reportRecurrence(*From.Device);
}

SDCOPT_FUNCTION void attendTo(Watched &From) {
  Shared &State = shared();
  Mailbox &Box = From.Box;
  endUnlessRepaired(Box);

  // A launch in which many threads fail should give one report.
  long long Count = SDCOPT_LOAD(Box.Failures);
  for (int Left = PollsForQuiet;
       keepWaiting(Left) && Count != SDCOPT_LOAD(Box.Failures);)
    Count = SDCOPT_LOAD(Box.Failures);
  // In this order, a failure that is not counted here fills a place of its own.
  if (!State.Ending)
    SDCOPT_STORE(Box.Burst, Box.Burst + 1);
  Count = endUnlessRepaired(Box);

  // The device counts before it claims, and the end must not come in between.
  if (State.Ending)
    takePlace(From);
  for (int Most = MailboxPlaces; Most && hasUnreadPlace(Box); --Most)
    takePlace(From);
  if (!State.Ending)
    SDCOPT_STORE(From.Settled, Count);
}

SDCOPT_FUNCTION void *watch(void *) {
  Shared &State = shared();
  SDCOPT_STORE(State.Watcher, sys::threadId());
  for (unsigned Poll = 1;; ++Poll) {
    const bool AtEnd = SDCOPT_LOAD(State.Stage) == Exiting;
    for (Watched *At = SDCOPT_LOAD(State.Mailboxes); At; At = At->Next) {
      if (SDCOPT_LOAD(At->Box.Failures) != At->Settled ||
          hasUnreadPlace(At->Box))
        attendTo(*At);
      endIfDefective(*At);
    }
    if (AtEnd || State.Ending || Poll % PollsBetweenCounts == 0)
      reportCounts(AtEnd || State.Ending);
    if (State.Ending && notice().Signal && !AtEnd)
      giveNotice();
    if (State.Ending)
      endNow();
    if (AtEnd)
      SDCOPT_STORE(State.Stage, ReadyToExit);
    sys::sleepMicroseconds(PollMicroseconds);
  }
}

/// How long the calling thread may wait for the watcher.
SDCOPT_FUNCTION int patience() {
  return mailboxes() && SDCOPT_LOAD(shared().Watcher) != sys::threadId()
             ? PollsForWatcher
             : 0;
}

/// Waits until the checks that have failed by now are reported, and counts
/// them. If they end the process, it does not return.
SDCOPT_FUNCTION long long awaitReports() {
  long long Sum = 0;
  int Left = patience();
  for (const Watched *At = mailboxes(); At; At = At->Next) {
    const long long Count = SDCOPT_LOAD(At->Box.Failures);
    const unsigned Claimed = SDCOPT_LOAD(At->Box.Claimed);
    while ((SDCOPT_LOAD(At->Settled) < Count ||
            static_cast<int>(Claimed - SDCOPT_LOAD(At->Box.Taken)) > 0) &&
           keepWaiting(Left)) {
    }
    Sum += Count;
  }
  return Sum;
}

SDCOPT_FUNCTION void reportAtExit() {
  SDCOPT_STORE(shared().Stage, Exiting);
  int Left = 0;
  for (const Watched *At = mailboxes(); At; At = At->Next)
    if (SDCOPT_LOAD(At->Box.Failures))
      Left = patience();
  while (SDCOPT_LOAD(shared().Stage) != ReadyToExit && keepWaiting(Left)) {
  }
}

SDCOPT_FUNCTION bool startWatching() {
  readSettings(shared().Wanted);
  if (armingFailed("pthread_create", startQuietThread(watch)))
    return false;
  SDCOPT_STORE(shared().Owner, sys::processId());
  sys::callAtExit(reportAtExit);
  return true;
}

/// A new, watched mailbox, or null. The caller holds ArmingTurn.
SDCOPT_FUNCTION Mailbox *openMailbox(const Gpu &Device) {
  Shared &State = shared();
  if (!State.Owner && !startWatching())
    return nullptr;
  void *Memory = sys::mapMemory(nullptr, sizeof(Watched), sys::ReadAndWrite,
                                sys::PrivateAndAnonymous, -1, 0);
  if (reinterpret_cast<long>(Memory) == -1) {
    armingFailed("mmap", *sys::errorNumber());
    return nullptr;
  }
  Watched *Added = static_cast<Watched *>(Memory);
  Added->Box.Magic = MailboxMagic;
  Added->Box.Burst = 1;
  Added->Own = Device;
  Added->Device = &Added->Own;
  for (const Watched *At = mailboxes(); At; At = At->Next)
    if (At->Device->Ordinal == Device.Ordinal)
      Added->Device = At->Device;

  sys::lock(&State.Turn);
  if (!State.Chosen)
    State.Continue = State.Wanted.Continue;
  Added->Box.Continue = State.Continue;
  Added->Next = State.Mailboxes;
  SDCOPT_STORE(State.Mailboxes, Added);
  sys::unlock(&State.Turn);
  return &Added->Box;
}

} // namespace sdcopt_runtime_v2

#endif
