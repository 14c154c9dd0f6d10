// Follows a flip of each bit of each result to its likely end, by rules of
// thumb. The model learns how far to trust them.
#ifndef SDCOPT_PASSES_PRONENESS_FLIPFATES_H
#define SDCOPT_PASSES_PRONENESS_FLIPFATES_H

#include "passes/analysis/Memory.h"
#include "passes/proneness/Rules.h"

#include "llvm/Analysis/PostDominators.h"

namespace sdc {

/// The chances for a flip of one bit of a result, chosen evenly.
struct Fate {
  /// It reaches the output; ends in a crash or a hang; or changes the
  /// output by steering a branch.
  float Output = 0, Symptom = 0, Skip = 0;
  /// log2 of how far its relative error shrinks on the way to the output.
  float Shrinking = 0;
  /// Of the flips that change the output either way, the share whose error is
  /// about a hundredth or more.
  float LargeShare = 1;
  /// That a flip changes the output either way, in the lowest quarter of the
  /// bits and in the highest.
  float OfLowBits = 0, OfHighBits = 0;
  /// That it makes a branch leave out code; and the share of lanes that matter.
  float Diverts = 0, Lanes = 1;
};

/// One entry for each node. Magnitudes are log2 of the results' usual sizes.
/// LargeShare takes a second trace.
std::vector<Fate> fatesOf(const Dataflow &Flow, llvm::ArrayRef<Access> Accesses,
                          llvm::ArrayRef<float> Magnitudes,
                          const llvm::PostDominatorTree &Joins,
                          const Rules &Rule = Rules::builtIn(),
                          bool WithLargeShare = true);

} // namespace sdc

#endif
