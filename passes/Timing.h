// Predicts by how much added instructions slow a kernel down. It is bound by
// memory or by issue slots, and twins add only to the slots.
#ifndef SDCOPT_PASSES_TIMING_H
#define SDCOPT_PASSES_TIMING_H

#include "passes/Memory.h"

namespace sdc {

class TimeModel {
public:
  TimeModel(const Dataflow &Flow, llvm::ArrayRef<Access> Accesses);

  /// Added is in issue slots for each thread, as a Candidate's costs are.
  double ratio(double Added) const;

private:
  double Slots = 0, Waiting = 0;
};

} // namespace sdc

#endif
