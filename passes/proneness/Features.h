// Computes the features of predictor/Features.h, in time linear in the code.
#ifndef SDCOPT_PASSES_PRONENESS_FEATURES_H
#define SDCOPT_PASSES_PRONENESS_FEATURES_H

#include "passes/analysis/Dataflow.h"
#include "predictor/Features.h"

namespace sdc {

/// One entry for each instruction that writes a register, in the PTX's order.
struct FunctionFeatures {
  std::vector<ptx::Site> Sites;
  std::vector<std::string> Mnemonics;
  std::vector<FeatureRow> Rows;
};

struct FeatureAnalysis : llvm::AnalysisInfoMixin<FeatureAnalysis> {
  using Result = FunctionFeatures;
  Result run(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);
  static llvm::AnalysisKey Key;
};

/// Registers sdcopt's analyses, and those of LLVM that they use.
void registerAnalyses(llvm::FunctionAnalysisManager &Analyses);

} // namespace sdc

#endif
