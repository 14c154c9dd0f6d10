// Enqueues a rehearsal: its launches, and then their judge. Its scores are
// allocated in the order of its stream, so it alone owns them.
#ifndef SDCOPT_RUNTIME_REHEARSAL_H
#define SDCOPT_RUNTIME_REHEARSAL_H

#include "runtime/Theatre.h"
#include "runtime/Traffic.h"

namespace sdcopt_runtime_v2 {

/// The program's arguments, and then the cue.
struct Arguments {
  void *All[MostParameters + 1];

  SDCOPT_FUNCTION Arguments(const Job &Work, void **Values, Cue &Given) {
    for (unsigned At = 0; At < Work.Row.Parameters; ++At)
      All[At] = Values[At];
    All[Work.Row.Parameters] = &Given;
  }
};

SDCOPT_FUNCTION dim3 gridOf(const Cue &Given) {
  return dim3(Given.Part[0] + Given.Shift, Given.Part[1], Given.Part[2]);
}

enum Performance { NotBegun, Unjudged, Judged };

/// Unless it gives NotBegun, the real launch has been enqueued. The caller
/// has begun launching.
SDCOPT_FUNCTION Performance rehearse(Job &Work, const LaunchConfig &Config,
                                     void **Values, Cue Given, Sample *Timed) {
  const RelaxedCalls Relaxed;
  Account &Home = *Work.Home;
  void *Stream = Config.Stream;
  const RightOfWay Way(Home, Stream);
  if (!Way.holds() || driver().AllocateInOrder(&Given.Scores, scoreBytes(Given),
                                               Home.Pool, Stream))
    return NotBegun;
  Arguments Passed(Work, Values, Given);
  mirrorAttributes(Work, Rehearsed);
  // Each launch waits for the whole of the one before.
  cudaLaunchAttribute Kept[MostAttributes];
  LaunchConfig Next = Config;
  Next.Attributes = Kept;
  Next.AttributeCount = 0;
  for (unsigned At = 0; At < Config.AttributeCount; ++At)
    if (Config.Attributes[At].id !=
        cudaLaunchAttributeProgrammaticStreamSerialization)
      Kept[Next.AttributeCount++] = Config.Attributes[At];

  int Status = driver().Fill(Given.Scores, 0, scoreBytes(Given), Stream);
  bool HasRun = false, IsAlone = true;
  for (unsigned Step = 0; !Status && takeStep(Given, Step); ++Step) {
    Next.Grid = gridOf(Given);
    // Other work may have changed the inputs, or used the outputs.
    if (IsAlone || !HasRun)
      Status = driver().Launch(&Next, Work.Versions[Rehearsed].Function,
                               Passed.All, nullptr);
    noteFirstKernel(Timed);
    HasRun |= !Status && Given.Which == RealRun;
    IsAlone = Way.holds();
  }
  if (!IsAlone)
    Given.Flags |= WasDisturbed;
  void *ForJudge = &Given;
  const LaunchConfig Judging = {dim3(blocksOfJudges(Given)),
                                dim3(judgesPerBlock(Given)),
                                0,
                                Stream,
                                nullptr,
                                0};
  const bool IsJudged =
      !Status && !driver().Launch(&Judging, Work.Compare, &ForJudge, nullptr) &&
      IsAlone;
  driver().FreeInOrder(Given.Scores, Stream);
  if (!HasRun)
    return NotBegun;
  if (!IsJudged &&
      !__atomic_exchange_n(&Work.WasDoubted, true, __ATOMIC_RELAXED))
    SDCOPT_WARN("a launch of %s went unchecked, since %s; it takes twins from "
                "now on\n",
                Work.Row.Shown,
                IsAlone ? "the driver refused to finish its rehearsal"
                        : "another thread launched during its rehearsal");
  if (!IsJudged)
    SDCOPT_STORE(Home.Doubts[Work.Seat], 1);
  return IsJudged ? Judged : Unjudged;
}

} // namespace sdcopt_runtime_v2

#endif
