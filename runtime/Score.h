// What a rehearsed kernel, the kernel that compares its runs and the host agree
// on. This text is pasted into users' translation units, so it includes
// nothing.
#ifndef SDCOPT_RUNTIME_SCORE_H
#define SDCOPT_RUNTIME_SCORE_H

/// Takes the scores, the grid's width and height, its count of blocks, and the
/// counter of inconclusive ones. Each thread judges one block.
#define SDCOPT_COMPARE_SYMBOL "__sdcopt_compare"

namespace sdcopt_runtime_v2 {

enum { MostParameters = 255 };

/// In the order of their launches. The vote is a second dry run, of the blocks
/// whose first two disagreed.
enum Run { DryRun, RealRun, VoteRun, RunCount };

/// What the runs of one block have left. It starts as zeros.
struct Score {
  /// The signatures of what it wrote, and read from memory that it may write.
  unsigned Written[RunCount], Read[RunCount];
  /// Plus 1; or 0 if it did not run.
  unsigned Multiprocessor[RunCount];
  unsigned Unused;
  /// The variable that names the kernel.
  const void *Name;
};

/// The last parameter of a rehearsed kernel.
struct Cue {
  char *Scores;
  /// The grid is this much wider than the program's, and its first blocks leave
  /// at once. So the others land on other multiprocessors.
  unsigned Shift;
  unsigned Which;
};

/// In the Place of a rehearsal, Thread holds this; the multiprocessor of the
/// dry run; and 1 if a vote has shown the real run to be the wrong one.
enum { NoThread = 0x7fffffff };

} // namespace sdcopt_runtime_v2

#endif
