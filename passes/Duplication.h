// Gives the chosen instructions twins, and checks the two where they part.
#ifndef SDCOPT_PASSES_DUPLICATION_H
#define SDCOPT_PASSES_DUPLICATION_H

#include "passes/Eligibility.h"
#include "passes/Handler.h"

namespace sdc {

struct DuplicationOptions {
  /// What the error handler calls this function.
  std::string KernelName;
  bool CheckBeforeStores = false;
  /// By Site::Index: the line that a test before that instruction reports.
  std::vector<unsigned> SourceLines;
  /// For tests: copies that ptxas sees through.
  bool NaiveCopies = false;
  /// Twins get their own double-precision constants.
  bool SeparateDoubles = false;
};

/// Eligible and Selected have one entry for each node of F's Dataflow. All of
/// F's analyses are invalid afterwards.
void duplicate(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses,
               llvm::ArrayRef<Eligibility> Eligible,
               const std::vector<bool> &Selected, Handler &Runtime,
               const DuplicationOptions &Options);

} // namespace sdc

#endif
