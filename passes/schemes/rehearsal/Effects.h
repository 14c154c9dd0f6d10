// What each instruction means to a rehearsal. Only what is known to stay inside
// its block, or can be switched off, may run twice.
#ifndef SDCOPT_PASSES_SCHEMES_REHEARSAL_EFFECTS_H
#define SDCOPT_PASSES_SCHEMES_REHEARSAL_EFFECTS_H

#include "passes/analysis/Memory.h"

namespace sdc {

struct Effect {
  enum KindType : uint8_t {
    None,
    /// Of memory that may outlast the block.
    Read,
    Write,
    /// Reads such memory into shared memory, where it cannot be folded.
    Fetch,
    /// Reads the index or the count of blocks, which a dry run shifts.
    Position
  } Kind = None;
  /// Why it cannot be rehearsed; empty if it can.
  llvm::StringRef Obstacle;
};

Effect effectOf(const Dataflow::Node &N, const Access &Touched);

} // namespace sdc

#endif
