// Predicts by how much twins slow a kernel down. Its time is near that of its
// busiest unit, or of its wait for device memory, to which twins add nothing.
#ifndef SDCOPT_PASSES_COST_TIMING_H
#define SDCOPT_PASSES_COST_TIMING_H

#include "passes/cost/Workload.h"

namespace sdc {

class TimeModel {
public:
  TimeModel(const Dataflow &Flow, llvm::ArrayRef<Access> Accesses,
            llvm::ArrayRef<Workload> Workloads, const ptx::Rates &Speed);

  double ratio(const Cycles &Added) const;
  /// By how much one more cycle of each unit would raise the ratio's logarithm.
  Cycles slopes(const Cycles &Added) const;

  /// As Prediction has them.
  double waiting() const { return Waiting / plainTime(); }
  double waitPerSpill() const {
    return Speed.SpillWait * MeanExecutions / plainTime();
  }

  const ptx::Rates &Speed;

private:
  double raised(const Cycles &Added) const;
  double plainTime() const;

  Cycles Plain{};
  double Waiting, MeanExecutions = 0;
};

} // namespace sdc

#endif
