// The passes for `opt`, to run on the output of `sdctool lift`:
//
//   opt -load-pass-plugin=libSdcPasses.so -passes=sdc-duplicate
//   opt -load-pass-plugin=libSdcPasses.so -passes='print<sdc-features>'
#include "passes/Duplication.h"
#include "passes/Features.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;
using namespace sdc;

namespace {

struct FeaturePrinter : PassInfoMixin<FeaturePrinter> {
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    const FunctionFeatures &Found = Analyses.getResult<FeatureAnalysis>(F);
    for (const auto [Mnemonic, Row] : zip(Found.Mnemonics, Found.Rows)) {
      errs() << F.getName() << ' ' << Mnemonic;
      for (const auto [Name, Value] : zip(FeatureNames, Row.Values))
        errs() << ' ' << Name << '=' << static_cast<int>(Value);
      errs() << '\n';
    }
    return PreservedAnalyses::all();
  }
};

/// Duplicates all that can be duplicated.
struct DuplicateAll : PassInfoMixin<DuplicateAll> {
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &Outer) {
    FunctionAnalysisManager &Analyses =
        Outer.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    Handler Runtime(M, {M.getSourceFileName()});
    for (Function &F : M) {
      const auto Eligible = eligibilityOf(F, Analyses, false);
      std::vector<bool> Selected;
      Selected.reserve(Eligible.size());
      for (const Eligibility &E : Eligible)
        Selected.push_back(E.Obstacle.empty());
      duplicate(F, Analyses, Eligible, Selected, Runtime, {F.getName().str()});
    }
    return PreservedAnalyses::none();
  }
};

bool addPass(StringRef Name, ModulePassManager &Passes,
             ArrayRef<PassBuilder::PipelineElement>) {
  if (Name == "sdc-duplicate")
    Passes.addPass(DuplicateAll());
  else if (Name == "print<sdc-features>")
    Passes.addPass(createModuleToFunctionPassAdaptor(FeaturePrinter()));
  else
    return false;
  return true;
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "sdcopt", SDCOPT_VERSION,
          [](PassBuilder &Builder) {
            Builder.registerAnalysisRegistrationCallback(registerAnalyses);
            Builder.registerPipelineParsingCallback(addPass);
          }};
}
