#include "passes/proneness/FeatureTable.h"

#include "passes/analysis/Calls.h"
#include "passes/interface/Profile.h"
#include "passes/proneness/Features.h"
#include "ptx/Lifter.h"

#include "llvm/Support/Format.h"

using namespace llvm;

namespace sdc {

Expected<std::vector<FeatureTableRow>>
extractFeatures(StringRef Ptx, StringRef File, StringRef ProfilePath) {
  SDC_TRY(Source, ptx::parse(Ptx, File));
  LLVMContext Context;
  SDC_TRY(Lifted, ptx::lift(Source, Context));
  if (!ProfilePath.empty())
    SDC_CHECK(applyProfile(ProfilePath, Source, *Lifted));
  noteEffects(*Lifted, analyseCalls(*Lifted));
  FunctionAnalysisManager Analyses;
  registerAnalyses(Analyses);
  std::vector<FeatureTableRow> Rows;
  for (Function &F : *Lifted) {
    const FunctionFeatures &Found = Analyses.getResult<FeatureAnalysis>(F);
    for (const auto [Where, Mnemonic, Row] :
         zip(Found.Sites, Found.Mnemonics, Found.Rows))
      Rows.push_back(
          {F.getName().str(), Mnemonic, Where.Index, Where.Line, Row});
    Analyses.clear();
  }
  return Rows;
}

// PTX's identifiers hold no character that CSV would need quoted.
std::string formatFeatures(const std::vector<FeatureTableRow> &Rows) {
  std::string Text = "version,function,index,line,opcode";
  raw_string_ostream Out(Text);
  for (const StringRef Name : FeatureNames)
    Out << ',' << Name;
  for (const FeatureTableRow &Row : Rows) {
    Out << "\n1," << Row.Function << ',' << Row.Index << ',' << Row.Line << ','
        << Row.Mnemonic;
    for (const float Value : Row.Features.Values)
      Out << format(",%.9g", Value);
  }
  return Text + "\n";
}

} // namespace sdc
