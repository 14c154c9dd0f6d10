// Ends the program after a detection. Its exit handlers cannot run, since they
// would wait for the kernel that is held, but what it has written is flushed.
#ifndef SDCOPT_RUNTIME_ENDING_H
#define SDCOPT_RUNTIME_ENDING_H

#include "runtime/Shared.h"

namespace sdcopt_runtime_v2 {

enum {
  PollMicroseconds = 1000,
  PollsPerSecond = 1000,
  PollsForLockedStream = 100,
  // The device's threads wait for ten seconds, and must not outlast the
  // process.
  PollsToEnd = 5000,
  PollsToFlush = 3000
};

/// Sleeps and gives true, unless Left has run out.
SDCOPT_FUNCTION bool keepWaiting(int &Left) {
  if (Left <= 0)
    return false;
  --Left;
  sys::sleepMicroseconds(PollMicroseconds);
  return true;
}

/// The thread inherits the mask, and so takes none of the program's signals.
SDCOPT_FUNCTION int startQuietThread(void *(*Run)(void *)) {
  sys::SignalSet All, Before;
  sys::fillSignalSet(&All);
  sys::maskSignals(sys::SetMask, &All, &Before);
  unsigned long Thread = 0;
  const int Status = sys::startThread(&Thread, nullptr, Run, nullptr);
  sys::maskSignals(sys::SetMask, &Before, nullptr);
  return Status;
}

/// False if a stream that holds output is locked. Unlike fflush(NULL), this is
/// not held up by a thread that waits for input.
SDCOPT_FUNCTION bool flushFreeStreams() {
  bool All = true;
  sys::lockStreams();
  for (void *Stream = sys::firstStream(); Stream;
       Stream = sys::nextStream(Stream)) {
    if (sys::tryLockStream(Stream)) {
      All = All && !sys::pendingBytes(Stream);
      continue;
    }
    if (sys::pendingBytes(Stream))
      sys::flushStream(Stream);
    sys::unlockStream(Stream);
  }
  sys::unlockStreams();
  return All;
}

SDCOPT_FUNCTION int &flushesDone() {
  static int Count;
  return Count;
}

/// Only streams that have locks: C++'s own buffers have none.
SDCOPT_FUNCTION void *flushStreams(void *) {
  for (int Left = PollsForLockedStream;
       !flushFreeStreams() && keepWaiting(Left);) {
  }
  if (void *Address = sys::findSymbol(nullptr, "_gfortran_flush_i4")) {
    void (*FlushUnits)(const int *) = nullptr;
    __builtin_memcpy(static_cast<void *>(&FlushUnits),
                     static_cast<void *>(&Address), sizeof Address);
    FlushUnits(nullptr);
  }
  __atomic_add_fetch(&flushesDone(), 1, __ATOMIC_SEQ_CST);
  return nullptr;
}

/// On another thread, since a pipe may be full or a file system hang.
SDCOPT_FUNCTION void flushInTime() {
  const int Before = SDCOPT_LOAD(flushesDone());
  int Left = startQuietThread(flushStreams) ? 0 : PollsToFlush;
  while (SDCOPT_LOAD(flushesDone()) == Before && keepWaiting(Left)) {
  }
}

SDCOPT_FUNCTION void endNow() {
  flushInTime();
  sys::exitNow(shared().Wanted.ExitCode);
}

/// Ends the process even if the callback, stderr or the log hangs.
SDCOPT_FUNCTION void *endInTime(void *) {
  sys::sleepMicroseconds(PollsToEnd * PollMicroseconds);
  sys::sleepMicroseconds(notice().GraceSeconds * 1000000U);
  endNow();
  return nullptr;
}

/// The caller holds the state's Turn.
SDCOPT_FUNCTION void beginToEnd() {
  SDCOPT_STORE(shared().Ending, true);
  if (!startQuietThread(endInTime))
    for (Watched *At = mailboxes(); At; At = At->Next)
      SDCOPT_STORE(At->Box.Held, 1);
}

/// The program's handler may ask what has happened, and may call exit.
SDCOPT_FUNCTION void giveNotice() {
  for (Watched *At = mailboxes(); At; At = At->Next) {
    SDCOPT_STORE(At->Settled, __LONG_LONG_MAX__);
    SDCOPT_STORE(At->Box.Taken, SDCOPT_LOAD(At->Box.Claimed));
  }
  // Without a handler, the signal itself ends the program.
  flushInTime();
  sys::sendSignal(sys::processId(), notice().Signal);
  int Left = notice().GraceSeconds * PollsPerSecond;
  while (SDCOPT_LOAD(shared().Stage) == NotExiting && keepWaiting(Left)) {
  }
}

} // namespace sdcopt_runtime_v2

#endif
