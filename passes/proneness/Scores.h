// What the model says of each instruction.
#ifndef SDCOPT_PASSES_PRONENESS_SCORES_H
#define SDCOPT_PASSES_PRONENESS_SCORES_H

#include "predictor/Model.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Module.h"

namespace sdc {

class Session;

struct Score {
  /// The share of its faults that end as SDC.
  double Sdcs = 0;
  const SeverityTree::Leaf *Severity = nullptr;
};

/// By Site::Index.
using Scores = llvm::DenseMap<unsigned, Score>;

/// Leaves scores on each function that needs them. The model learnt from PTX as
/// nvcc wrote it, so this comes before any change.
llvm::Error scoreInstructions(llvm::Module &M, Session &S);

/// Those scores. If F has none: none, or if they are Needed, those of F as it
/// is.
llvm::Expected<Scores> scoresOf(llvm::Function &F, Session &S, bool Needed);

} // namespace sdc

#endif
