// Which instructions can be duplicated at all.
#ifndef SDCOPT_PASSES_SCHEMES_TWIN_ELIGIBILITY_H
#define SDCOPT_PASSES_SCHEMES_TWIN_ELIGIBILITY_H

#include "passes/analysis/Dataflow.h"

namespace sdc {

struct Eligibility {
  /// Why the node can have no twin; empty if it can.
  llvm::StringRef Obstacle;
  /// A load whose two reads may differ with no fault.
  bool NeedsReconciling = false;
};

struct TwinRules {
  bool AnyLoadMayRace = false;
  /// Not even a function of the same module.
  bool CannotCall = false;
};

/// Rules out a twin for a reason that I's own function does not show.
void forbidTwin(llvm::Instruction &I, llvm::StringRef Reason);

/// One entry for each node of the function's Dataflow.
std::vector<Eligibility> eligibilityOf(llvm::Function &F,
                                       llvm::FunctionAnalysisManager &Analyses,
                                       const TwinRules &Rules);

/// The input that gets a copy when none of N's inputs has a twin, so that ptxas
/// cannot merge N with its own. None if N reads its source a second time.
std::optional<unsigned> carrierOf(const Dataflow &Flow,
                                  const Dataflow::Node &N);

} // namespace sdc

#endif
