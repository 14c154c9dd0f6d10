// Turns a policy and the predictor's scores into the set to duplicate.
#ifndef SDCOPT_PASSES_PLAN_H
#define SDCOPT_PASSES_PLAN_H

#include "passes/Eligibility.h"
#include "passes/Features.h"
#include "passes/Options.h"
#include "passes/Report.h"
#include "passes/Selection.h"
#include "passes/Timing.h"
#include "predictor/Model.h"

namespace sdc {

/// Of a protected instruction's SDCs, the share that its twin removes. ptxas
/// shares some code between the two, and adds moves after the checks.
inline constexpr double Caught = 0.99;

struct Score {
  /// The share of its faults that end as SDC.
  double Sdcs = 0;
  const SeverityTree::Leaf *Severity = nullptr;
};

/// By Site::Index.
using Scores = llvm::DenseMap<unsigned, Score>;

llvm::Expected<Scores> score(const FunctionFeatures &Features,
                             const Model &Predictor);

struct Plan {
  /// One entry for each node of the function's Dataflow.
  Chosen Selected;
  Prediction Expected;
};

/// An Effort below 1 keeps only that share of the coverage that Options ask
/// for.
Plan plan(const Dataflow &Flow, llvm::ArrayRef<Eligibility> Eligible,
          const Scores &Scored, llvm::ArrayRef<Work> Works,
          const TimeModel &Time, const HardenOptions &Options,
          double Effort = 1);

} // namespace sdc

#endif
