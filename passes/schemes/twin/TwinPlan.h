// Turns a policy and the predictor's scores into the set to duplicate.
#ifndef SDCOPT_PASSES_SCHEMES_TWIN_TWINPLAN_H
#define SDCOPT_PASSES_SCHEMES_TWIN_TWINPLAN_H

#include "passes/cost/Timing.h"
#include "passes/interface/Options.h"
#include "passes/interface/Report.h"
#include "passes/proneness/Scores.h"
#include "passes/schemes/twin/Eligibility.h"
#include "passes/selection/Selection.h"

namespace sdc {

/// Of a protected instruction's SDCs, the share that its twin removes. ptxas
/// shares some code between the two, and adds moves after the checks.
inline constexpr double Caught = 0.99;

struct TwinPlan {
  /// One entry for each node of the function's Dataflow.
  Subset Selected;
  Prediction Expected;
};

/// Besides is what protection adds whatever is chosen.
/// An Effort below 1 keeps only that share of the coverage that Options ask
/// for.
TwinPlan planTwins(const Dataflow &Flow, llvm::ArrayRef<Eligibility> Eligible,
                   const Scores &Scored, llvm::ArrayRef<Workload> Workloads,
                   const TimeModel &Time, const Cycles &Besides,
                   const HardenOptions &Options, double Effort = 1);

} // namespace sdc

#endif
