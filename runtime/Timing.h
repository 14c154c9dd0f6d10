// Times launches with events, which are read at later launches and never waited
// for.
#ifndef SDCOPT_RUNTIME_TIMING_H
#define SDCOPT_RUNTIME_TIMING_H

#include "runtime/Driver.h"
#include "runtime/Learning.h"

namespace sdcopt_runtime_v2 {

enum SampleState { BeingRecorded, Recorded, Spoilt };

struct Sample {
  Size *Of;
  Sample *Next;
  void *Start, *End;
  int State;
  unsigned Epoch;
  /// The account's launches before this one.
  unsigned long long At;
  unsigned long Stream;
  Reading Seen;
  /// The GPU had nothing to do, so the host's microseconds between the events
  /// are part of their time.
  bool WasIdle;
  double HostTime;
  /// When its first kernel was enqueued, or 0.
  double Begun;
};

SDCOPT_FUNCTION double hostMicroseconds() {
  sys::Instant Now = {};
  sys::readClock(sys::SteadyClock, &Now);
  return static_cast<double>(Now.Seconds) * 1e6 +
         static_cast<double>(Now.Nanoseconds) / 1e3;
}

/// Tells the streams of different threads apart, which may have one handle.
SDCOPT_FUNCTION unsigned long keyOf(void *Stream) {
  const unsigned long Handle = reinterpret_cast<unsigned long>(Stream);
  return Handle == PerThreadStream ? sys::threadId() : Handle;
}

// All that takes an account is called with its Turn held.

SDCOPT_FUNCTION void noteLaunch(Account &Home, void *Stream, double Threads) {
  const unsigned long Key = keyOf(Stream);
  int Place = 0;
  for (int At = 0; At < Account::MostStreams; ++At) {
    if (Home.Streams[At].Key == Key) {
      Place = At;
      break;
    }
    if (Home.Streams[At].At < Home.Streams[Place].At)
      Place = At;
  }
  const double Fading = Home.Streams[Place].Key == Key ? 0.9 : 0;
  Home.Streams[Place].Key = Key;
  Home.Streams[Place].Threads =
      most(Threads, Fading * Home.Streams[Place].Threads);
  Home.Streams[Place].At = ++Home.Launches;
}

/// The stream Own, and those that have launched since shortly before the
/// account's launch Since; or 1, if the GPU has room for them all. A side
/// stream of small launches holds nobody up.
SDCOPT_FUNCTION int crowdSince(const Account &Home, unsigned long long Since,
                               unsigned long Own) {
  enum { Shortly = 32, RoomyThreads = 256 };
  const double Room = Home.Multiprocessors * RoomyThreads;
  int Count = 0;
  double Threads = 0;
  for (int At = 0; At < Account::MostStreams; ++At)
    if (Home.Streams[At].Key && Home.Streams[At].At + Shortly > Since) {
      Count +=
          Home.Streams[At].Key != Own && Home.Streams[At].Threads > Room / 8;
      Threads += Home.Streams[At].Threads;
    }
  return Threads > Room ? Count + 1 : 1;
}

/// Null if too many are in flight.
SDCOPT_FUNCTION Sample *spareSample(Account &Home) {
  enum { MostInFlight = 512 };
  if (Home.Spare || Home.InFlight >= MostInFlight)
    return Home.Spare;
  const RelaxedCalls Relaxed;
  Sample *Made = static_cast<Sample *>(__builtin_calloc(1, sizeof(Sample)));
  if (Made && !driver().CreateEvent(&Made->Start, 0) &&
      !driver().CreateEvent(&Made->End, 0))
    return Home.Spare = Made;
  __builtin_free(Made);
  return nullptr;
}

/// Takes the spare one, for the launch that has just been entered.
SDCOPT_FUNCTION Sample *openSample(Account &Home, Size &Of, Choice Taken,
                                   void *Stream) {
  Sample *Opened = Home.Spare;
  Home.Spare = Opened->Next;
  const Reading Seen = {
      Taken,
      Of.Now.Launches,
      {Of.Now.Protected[ByTwins], Of.Now.Protected[ByRehearsal]},
      0,
      0,
      0};
  const Sample Contents = {&Of,
                           nullptr,
                           Opened->Start,
                           Opened->End,
                           BeingRecorded,
                           Of.Now.Epoch,
                           Home.Launches,
                           keyOf(Stream),
                           Seen,
                           false,
                           0,
                           0};
  *Opened = Contents;
  // In a crowd, the next few launches wait for this one too.
  if (Taken.Timing == AsFirstOfPair)
    Of.PairDistance = 2 *
                      (crowdSince(Home, Home.Launches, Opened->Stream) - 1) *
                      (1 + lotOf(Home.Launches));
  (Home.First ? Home.Last->Next : Home.First) = Opened;
  ++Home.InFlight;
  return Home.Last = Opened;
}

SDCOPT_FUNCTION void startTiming(Sample *Taken, void *Stream) {
  if (!Taken)
    return;
  const RelaxedCalls Relaxed;
  Taken->WasIdle = !driver().QueryStream(Stream);
  Taken->HostTime =
      driver().RecordEvent(Taken->Start, Stream) ? -1 : hostMicroseconds();
}

/// From here on the GPU has work, however long the host takes over the rest.
SDCOPT_FUNCTION void noteFirstKernel(Sample *Taken) {
  if (!Taken || Taken->Begun > 0)
    return;
  const RelaxedCalls Relaxed;
  Taken->Begun = hostMicroseconds();
  Taken->WasIdle = Taken->WasIdle || !driver().QueryEvent(Taken->Start);
}

SDCOPT_FUNCTION void stopTiming(Sample *Taken, void *Stream, bool Launched) {
  if (!Taken)
    return;
  const double Now = hostMicroseconds();
  const bool IsGood = Launched && Taken->HostTime >= 0 &&
                      !driver().RecordEvent(Taken->End, Stream);
  // Unless a later call of a rehearsal has had to set something up.
  const double Longest = 300,
               End = Taken->Begun > 0 && Now - Taken->Begun < Longest
                         ? Taken->Begun
                         : Now;
  noteFirstKernel(Taken);
  Taken->HostTime = End - Taken->HostTime;
  SDCOPT_STORE(Taken->State, IsGood ? Recorded : Spoilt);
}

/// Takes from the events' time what is not the kernel's. The constants are of
/// an H200, in microseconds.
SDCOPT_FUNCTION void readSample(Account &Home, Sample &Taken) {
  const double ShortestKernel = 1, AfterHost = 1, LongestCall = 30;
  Size &Of = *Taken.Of;
  float Milliseconds = 0;
  // A long call has set something up, as a version's first does. If every call
  // is long, a tool makes each wait for its kernel.
  const bool IsLong = Taken.WasIdle && Taken.HostTime > LongestCall;
  const bool IsOdd = IsLong && !Of.LastCallWasLong;
  Of.LastCallWasLong = IsLong;
  if (Taken.State == Spoilt || Taken.Epoch != Of.Now.Epoch ||
      Taken.Seen.Launches <= Of.Now.Priced ||
      (IsOdd &&
       (Of.Prices.Added || Taken.Seen.Taken.Timing == AsFirstOfPair)) ||
      driver().ElapsedTime(&Milliseconds, Taken.Start, Taken.End))
    return forget(Of, Taken.Seen.Taken);
  double Offset = sampleCost();
  if (Taken.WasIdle)
    Offset =
        most(Offset, AfterHost + (IsOdd ? Taken.HostTime
                                        : least(Taken.HostTime, LongestCall)));
  const double Time = 1e3 * static_cast<double>(Milliseconds) - Offset;
  Taken.Seen.Time = most(Time, ShortestKernel);
  Taken.Seen.ClockError = Taken.WasIdle || Time < ShortestKernel ? 0.8 : 0.1;
  Taken.Seen.Crowd = crowdSince(Home, Taken.At, Taken.Stream);
  learn(Of, Taken.Seen);
}

/// Reads the samples that are done: the oldest ones, or with Sweep all that are
/// the oldest of their size.
SDCOPT_FUNCTION void harvest(Account &Home, bool Sweep) {
  if (!Home.First)
    return;
  const RelaxedCalls Relaxed;
  Sample *Kept = nullptr;
  for (Sample **Link = &Home.First; *Link;) {
    Sample &Next = **Link;
    const int State = SDCOPT_LOAD(Next.State);
    if (State == BeingRecorded || Next.Of->HeldUp == Home.Launches ||
        (State == Recorded && driver().QueryEvent(Next.End) == NotReady)) {
      if (!Sweep)
        return;
      Next.Of->HeldUp = Home.Launches;
      Kept = &Next;
      Link = &Next.Next;
      continue;
    }
    readSample(Home, Next);
    *Link = Next.Next;
    Next.Next = Home.Spare;
    Home.Spare = &Next;
    --Home.InFlight;
  }
  Home.Last = Kept;
}

/// Before the events go with their context.
SDCOPT_FUNCTION void harvestContext(ContextId Context) {
  for (Account *At = SDCOPT_LOAD(ledger().Accounts); At; At = At->Next)
    if (At->Context == Context) {
      sys::lock(&At->Turn);
      ++At->Launches;
      harvest(*At, true);
      sys::unlock(&At->Turn);
    }
}

SDCOPT_FUNCTION void harvestCurrent() {
  ContextId Context = 0;
  if (driverIsLoaded() && !driver().GetContextId(nullptr, &Context))
    harvestContext(Context);
}

} // namespace sdcopt_runtime_v2

#endif
