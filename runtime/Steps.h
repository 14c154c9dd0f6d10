// The launches of which a rehearsal consists. The injector repeats them.
#ifndef SDCOPT_RUNTIME_STEPS_H
#define SDCOPT_RUNTIME_STEPS_H

#include "runtime/Score.h"
#include "runtime/System.h"

namespace sdcopt_runtime_v2 {

SDCOPT_FUNCTION unsigned long scoreBytes(const Cue &Given) {
  const unsigned Runs = Given.Flags & Repairs ? 4 : Given.Flags & Votes ? 3 : 2;
  return sizeof(Score) * Runs * Given.Blocks;
}

/// By how many blocks each run is shifted against the last. The GPU deals a
/// launch's first blocks to its groups of multiprocessors in turn, and not
/// always from the same group, which can undo a shift of less than two rounds.
/// In a grid of many rows, the shifts of the rows add up.
SDCOPT_FUNCTION unsigned strideOf(const Cue &Given) {
  const unsigned FewRows = 8, BeyondTwoRounds = 17;
  return Given.ClusterWidth == 1 && Given.Part[1] * Given.Part[2] <= FewRows
             ? BeyondTwoRounds
             : Given.ClusterWidth;
}

/// Prepares the launch of that number. False if the judge is next.
SDCOPT_FUNCTION bool takeStep(Cue &Given, unsigned Number) {
  struct Step {
    Run Which;
    unsigned Shift;
    Entrance Enters;
  };
  static const Step Checking[] = {
      {DryRun, 1, Always}, {RealRun, 0, Always}, {VoteRun, 2, IfNeeded}};
  // A job that goes on must not trust two runs on one multiprocessor. So each
  // further run is offered to a block twice, and declined there the first time.
  static const Step Repairing[] = {
      {RealRun, 0, Always},    {DryRun, 1, IfElsewhere},
      {DryRun, 2, IfNeeded},   {VoteRun, 3, IfElsewhere},
      {VoteRun, 4, IfNeeded},  {RepairRun, 5, IfElsewhere},
      {RepairRun, 6, IfNeeded}};
  if (Number >= (Given.Flags & Repairs ? sizeof Repairing / sizeof(Step)
                 : Given.Flags & Votes ? 3
                                       : 2))
    return false;
  const Step &Next = (Given.Flags & Repairs ? Repairing : Checking)[Number];
  Given.Step = Number;
  Given.Which = Next.Which;
  Given.Enters = Next.Enters;
  Given.Shift = Next.Shift * strideOf(Given);
  Given.Origin = Given.First[0] - Given.Shift;
  Given.Own = Given.Scores + sizeof(Score) * Next.Which * Given.Blocks -
              sizeof(Score) * Given.Shift;
  Given.Acts = (Next.Which == RealRun || Next.Which == RepairRun) &&
               !(Given.Flags & IsSample);
  Given.IfActing = !Given.Acts;
  Given.IfDry = Given.Acts;
  return true;
}

SDCOPT_FUNCTION unsigned judgesPerBlock(const Cue &Given) {
  return Given.Flags & IsSample ? SampleJudges : WholeJudges;
}

SDCOPT_FUNCTION unsigned blocksOfJudges(const Cue &Given) {
  return (Given.Blocks - 1) / judgesPerBlock(Given) + 1;
}

} // namespace sdcopt_runtime_v2

#endif
