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
  /// Nodes of its Dataflow. Folded are the reads of memory that it may write.
  std::vector<unsigned> Writes, Folded, Positions;
  /// The other reads are safe only if these are found apart at launch.
  std::vector<PointerParameter> Pointers;
  unsigned Parameters = 0;
};

Script writeScript(llvm::Function &Kernel, Session &S);

} // namespace sdc

#endif
