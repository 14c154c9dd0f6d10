// The mailboxes, and the thread that ends the process when one is filled.
#ifndef SDCOPT_RUNTIME_WATCHER_H
#define SDCOPT_RUNTIME_WATCHER_H

#include "runtime/Messages.h"
#include "runtime/Settings.h"

namespace sdcopt_runtime_v1 {

enum { PollMicroseconds = 1000, PollsForDetails = 2000 };

/// Mapped by us and never unmapped, so that it stays readable whatever becomes
/// of the context. Only the mailbox is shown to the device.
struct WatchedPage {
  Mailbox Box;
  WatchedPage *Next;
};

struct Watcher {
  WatchedPage *Pages;
  Settings Wanted;
  /// The process that runs the thread, or 0 before it has started.
  int Owner;
  bool Reporting;
};

SDCOPT_FUNCTION Watcher &watcher() {
  static Watcher Only;
  return Only;
}

SDCOPT_FUNCTION unsigned stateOf(const Mailbox &Box) {
  return __atomic_load_n(&Box.State, __ATOMIC_ACQUIRE);
}

SDCOPT_FUNCTION void reportAndExit(const Mailbox &Box) {
  // An exiting thread that comes second must not outrun the report.
  while (__atomic_exchange_n(&watcher().Reporting, true, __ATOMIC_ACQUIRE))
    sys::sleepMicroseconds(PollMicroseconds);
  for (int Poll = 0; Poll < PollsForDetails && stateOf(Box) != MailboxFull;
       ++Poll)
    sys::sleepMicroseconds(PollMicroseconds);
  printDetection(Box, stateOf(Box) == MailboxFull, watcher().Wanted.SelfTest);
  sys::exitNow(watcher().Wanted.ExitCode);
}

SDCOPT_FUNCTION void pollMailboxes() {
  const WatchedPage *Page = __atomic_load_n(&watcher().Pages, __ATOMIC_ACQUIRE);
  for (; Page; Page = Page->Next)
    if (stateOf(Page->Box) != MailboxEmpty)
      reportAndExit(Page->Box);
}

SDCOPT_FUNCTION void *pollForever(void *) {
  for (;;) {
    pollMailboxes();
    sys::sleepMicroseconds(PollMicroseconds);
  }
}

SDCOPT_FUNCTION void pollAtExit() {
  // The driver keeps pinned pages out of a forked child.
  if (sys::processId() == watcher().Owner)
    pollMailboxes();
}

/// Keeps dlclose from unmapping the code that the thread runs.
SDCOPT_FUNCTION void pinThisLibrary() {
  sys::Image Self;
  if (sys::findImage(reinterpret_cast<void *>(&pollForever), &Self))
    sys::openLibrary(Self.File,
                     sys::BindLazily | sys::OnlyIfLoaded | sys::NeverUnload);
}

SDCOPT_FUNCTION bool startWatching() {
  watcher().Wanted = readSettings();
  pinThisLibrary();
  // The thread inherits the mask, and so takes none of the program's signals.
  sys::SignalSet All, Before;
  sys::fillSignalSet(&All);
  sys::maskSignals(sys::SetMask, &All, &Before);
  unsigned long Thread = 0;
  const int Status = sys::startThread(&Thread, nullptr, pollForever, nullptr);
  sys::maskSignals(sys::SetMask, &Before, nullptr);
  if (armingFailed("pthread_create", Status))
    return false;
  watcher().Owner = sys::processId();
  sys::callAtExit(pollAtExit);
  return true;
}

/// A new, watched mailbox, or null. Callers take turns.
SDCOPT_FUNCTION Mailbox *openMailbox() {
  if (!watcher().Owner && !startWatching())
    return nullptr;
  void *Memory = sys::mapMemory(nullptr, sizeof(WatchedPage), sys::ReadAndWrite,
                                sys::PrivateAndAnonymous, -1, 0);
  if (reinterpret_cast<long>(Memory) == -1) {
    armingFailed("mmap", *sys::errorNumber());
    return nullptr;
  }
  WatchedPage *Page = static_cast<WatchedPage *>(Memory);
  Page->Box.Magic = MailboxMagic;
  Page->Next = watcher().Pages;
  __atomic_store_n(&watcher().Pages, Page, __ATOMIC_RELEASE);
  return &Page->Box;
}

} // namespace sdcopt_runtime_v1

#endif
