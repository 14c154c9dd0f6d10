// What a rehearsed kernel, the kernel that judges its runs and the host agree
// on. This text is pasted into users' translation units, so it includes
// nothing.
#ifndef SDCOPT_RUNTIME_SCORE_H
#define SDCOPT_RUNTIME_SCORE_H

/// Takes the Cue. Each of its threads judges one block.
#define SDCOPT_COMPARE_SYMBOL "__sdcopt_compare"

namespace sdcopt_runtime_v2 {

enum { MostParameters = 255 };

/// The threads in a block of that kernel, by which a profiler can tell a whole
/// rehearsal from a sample.
enum { WholeJudges = 256, SampleJudges = 128 };

/// The vote is a second dry run, of the blocks whose first two disagreed. The
/// repair is a second real one, of those whose real run it has outvoted.
enum Run { DryRun, RealRun, VoteRun, RepairRun };

/// What one run of one block has left. Each run has an array, which starts as
/// zeros.
struct Score {
  /// The signatures of what it wrote, of where, and of what it read from memory
  /// that it may write.
  unsigned Values, Addresses, Reads;
  /// Its multiprocessor plus 1, with the Shift in the upper half; or 0.
  unsigned Seat;
};

enum CueFlag {
  /// The real run leaves the inputs as they were.
  Votes = 1,
  Repairs = 2,
  /// Only part of the grid runs, and its "real" run is dry too.
  IsSample = 4,
  /// Runs that read different things may rightly write different things.
  MayReadOwn = 8,
  /// But not in different places.
  FixedAddresses = 16,
  /// Other work may have come between the runs.
  WasDisturbed = 32
};

/// Whether a block looks at its scores before it runs, and whether it then
/// leaves a multiprocessor that has run it before.
enum Entrance { Always, IfNeeded, IfElsewhere };

/// The last parameter of a rehearsed kernel.
struct Cue {
  char *Scores;
  /// The variable that names the kernel, the mailbox, and the word that an
  /// inconclusive block sets.
  const void *Name, *Box, *Doubt;
  /// The program's grid; and the box of it that runs, which has Blocks.
  unsigned Grid[3], First[3], Part[3], Blocks;
  unsigned ClusterWidth, Flags;
  /// All ones if the pointers that are only read may overlap the others.
  unsigned Overlap;
  /// ptxas cannot know it.
  unsigned Zero;

  // The rest changes with each launch of the rehearsal.
  /// Where the score of the launch's first block would be.
  char *Own;
  unsigned Step, Which, Enters;
  /// The grid is this much wider, and its first blocks leave at once. So the
  /// others land on other multiprocessors. Origin is First[0] less that.
  unsigned Shift, Origin;
  /// Whether it writes. The one of the next two that this chooses is 0, so a
  /// fault in that choice shows.
  unsigned Acts, IfActing, IfDry;
};

/// In the Place of a rehearsal, Thread holds NoThread; the other run's
/// multiprocessor; and why the Place's own is to blame, plus WasRepaired.
enum { NoThread = 0x7fffffff, WasRepaired = 4 };
enum Evidence { NoEvidence, ByVote, ByOtherBlocks };

} // namespace sdcopt_runtime_v2

#endif
