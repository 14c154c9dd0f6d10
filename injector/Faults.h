// Draws each trial's fault from the seed and the trial's number alone, so that
// any share of a campaign can be run, or run again, by itself.
#ifndef SDCOPT_INJECTOR_FAULTS_H
#define SDCOPT_INJECTOR_FAULTS_H

#include "injector/Control.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <vector>

namespace sdc {

enum class FaultModel { OneBit, TwoBits, Random, Zero, Warp, None, Defect };

/// In FaultModel's order. `none` fires and changes nothing, to test the replay.
/// A defect is not drawn here: see DefectRuns.h.
inline constexpr llvm::StringRef FaultModelNames[] = {
    "bit", "two-bits", "random", "zero", "warp", "none", "defect"};

/// Counts of consecutive items, from which one item's share can be found.
class Shares {
public:
  void add(uint64_t Count) { Ends.push_back(total() + Count); }
  uint64_t total() const { return Ends.empty() ? 0 : Ends.back(); }
  /// The item that holds Position, and the position within it.
  std::pair<size_t, uint64_t> find(uint64_t Position) const;

private:
  std::vector<uint64_t> Ends;
};

struct Draw {
  size_t Launch = 0;
  /// Among that launch's executions, thread by thread.
  uint64_t Position = 0;
  /// All but the thread and execution.
  Fault What;
};

/// Whether the instruction at Place is in the Share of them that Seed chooses.
bool isSampled(uint64_t Seed, uint64_t Place, double Share);

/// Launches holds each launch's executions, and is not all zero.
Draw drawFault(uint64_t Seed, uint64_t Trial, FaultModel Model,
               const Shares &Launches);

} // namespace sdc

#endif
