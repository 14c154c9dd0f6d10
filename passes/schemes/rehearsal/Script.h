// Whether a dry run of a kernel must do as its real run does, and what that
// takes.
#ifndef SDCOPT_PASSES_SCHEMES_REHEARSAL_SCRIPT_H
#define SDCOPT_PASSES_SCHEMES_REHEARSAL_SCRIPT_H

#include "passes/schemes/rehearsal/Effects.h"
#include "runtime/Text.h"

namespace sdc {

class Session;

struct Script {
  /// Why it cannot be rehearsed; empty if it can.
  std::string Obstacle;
  // These are nodes of its Dataflow.
  std::vector<unsigned> Writes, Positions;
  /// The stores to shared memory that a bulk store may pass on.
  std::vector<unsigned> Staged;
  /// The reads of memory that it may write: in any launch, and in one whose
  /// pointers overlap.
  std::vector<unsigned> Reread, Folded;
  /// What a launch must show of its parameters.
  std::vector<PointerParameter> Pointers;
  /// For each node, whether its address must count as a value, since those
  /// reads steer it.
  std::vector<bool> Steered;
  /// A write adds to what is there; they steer no address that counts as one.
  bool Accumulates = false, FixedAddresses = false;
  unsigned Parameters = 0;
};

Script writeScript(llvm::Function &Kernel, Session &S);

} // namespace sdc

#endif
