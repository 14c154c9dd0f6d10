// Keeps the launches of other threads from coming between those of a rehearsal,
// where they could change its inputs. No lock is held across a driver call that
// may wait for the GPU.
#ifndef SDCOPT_RUNTIME_TRAFFIC_H
#define SDCOPT_RUNTIME_TRAFFIC_H

#include "runtime/Timing.h"

namespace sdcopt_runtime_v2 {

typedef int Account::Traffic::*TrafficCount;

SDCOPT_FUNCTION Account::Traffic &trafficIn(Account &Home, unsigned long Key) {
  return Home
      .InStreams[Key == LegacyStream ? 0
                                     : 1 + (Key * 0x9e3779b97f4a7c15UL >> 32) %
                                               (Account::StreamClasses - 1)];
}

SDCOPT_FUNCTION void countTraffic(Account &Home, void *Stream,
                                  TrafficCount Which, int More) {
  __atomic_add_fetch(&(trafficIn(Home, keyOf(Stream)).*Which), More,
                     __ATOMIC_SEQ_CST);
  __atomic_add_fetch(&(Home.InAll.*Which), More, __ATOMIC_SEQ_CST);
}

/// In the streams that take turns with Stream. The legacy one does with all.
SDCOPT_FUNCTION int trafficBeside(Account &Home, void *Stream,
                                  TrafficCount Which) {
  const unsigned long Key = keyOf(Stream);
  if (Key == LegacyStream)
    return SDCOPT_LOAD(Home.InAll.*Which);
  return SDCOPT_LOAD(trafficIn(Home, Key).*Which) +
         SDCOPT_LOAD(Home.InStreams[0].*Which);
}

/// The rehearsal's queue may be full behind a kernel that waits for this
/// launch, so after about a second it goes ahead.
SDCOPT_FUNCTION void beginLaunching(Account &Home, void *Stream) {
  enum { Pause = 20, MostPauses = 15000 };
  countTraffic(Home, Stream, &Account::Traffic::Launching, 1);
  for (int Pauses = 0;
       trafficBeside(Home, Stream, &Account::Traffic::Rehearsing); ++Pauses) {
    if (Pauses == MostPauses) {
      __atomic_add_fetch(&Home.Intrusions, 1, __ATOMIC_SEQ_CST);
      return;
    }
    sys::sleepMicroseconds(Pause);
  }
}

SDCOPT_FUNCTION void endLaunching(Account &Home, void *Stream) {
  countTraffic(Home, Stream, &Account::Traffic::Launching, -1);
}

/// Holds back other launches for as long as it lives. One that is under way
/// already, beside the caller's own, cannot be.
struct RightOfWay {
  Account &Home;
  void *Stream;
  unsigned Intrusions;
  bool WasClear;

  SDCOPT_FUNCTION RightOfWay(Account &Of, void *In)
      : Home(Of), Stream(In), Intrusions(SDCOPT_LOAD(Of.Intrusions)) {
    countTraffic(Home, Stream, &Account::Traffic::Rehearsing, 1);
    WasClear = trafficBeside(Home, Stream, &Account::Traffic::Launching) == 1;
  }
  SDCOPT_FUNCTION ~RightOfWay() {
    countTraffic(Home, Stream, &Account::Traffic::Rehearsing, -1);
  }
  SDCOPT_FUNCTION bool holds() const {
    return WasClear && SDCOPT_LOAD(Home.Intrusions) == Intrusions;
  }
};

} // namespace sdcopt_runtime_v2

#endif
