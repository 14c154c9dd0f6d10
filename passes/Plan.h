// Turns a policy and the predictor's scores into the set to duplicate.
#ifndef SDCOPT_PASSES_PLAN_H
#define SDCOPT_PASSES_PLAN_H

#include "passes/Eligibility.h"
#include "passes/Features.h"
#include "passes/Options.h"
#include "passes/Selection.h"
#include "predictor/Model.h"

namespace sdc {

struct Score {
  /// The shares of its faults that end as SDC; as severe SDC; and as severe SDC
  /// at the default tolerance.
  double Sdcs = 0, Severe = 0, UsuallySevere = 0;
};

/// By Site::Index.
using Scores = llvm::DenseMap<unsigned, Score>;

llvm::Expected<Scores> score(const FunctionFeatures &Features,
                             const Model &Predictor, double Tolerance);

/// One entry for each node of Flow.
Chosen plan(const Dataflow &Flow, llvm::ArrayRef<Eligibility> Eligible,
            const Scores &Scored, const HardenOptions &Options);

} // namespace sdc

#endif
