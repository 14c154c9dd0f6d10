// Finds the constants with which the trace alone comes closest to some labels.
#ifndef SDCOPT_PASSES_PRONENESS_RULEFITTING_H
#define SDCOPT_PASSES_PRONENESS_RULEFITTING_H

#include "passes/proneness/Rules.h"
#include "predictor/Features.h"
#include "support/Error.h"

#include <map>
#include <vector>

namespace sdc {

struct LabelledPtx {
  std::string Program, Ptx;
  /// By line.
  std::map<unsigned, Label> Labels;
};

struct FittedRules {
  Rules Best;
  /// The mean error of the built-in ones and of those, weighted as in training.
  double Before = 0, After = 0;
};

/// Starts from the built-in ones, and moves one constant at a time.
llvm::Expected<FittedRules> fitRules(const std::vector<LabelledPtx> &Modules);

} // namespace sdc

#endif
