#include "passes/proneness/Scores.h"

#include "passes/Session.h"
#include "passes/proneness/Features.h"

using namespace llvm;

namespace sdc {

/// An array with three numbers for each site: its index, its score, its leaf.
static constexpr StringLiteral ScoresMetadata = "sdc.scores";

static Error score(Function &F, Session &S) {
  SDC_TRY(Predictor, S.model());
  const FunctionFeatures &Features = S.get<FeatureAnalysis>(F);
  SDC_TRY(Proneness, Predictor->proneness(Features.Rows));
  std::vector<double> Numbers;
  for (const auto [Where, Row, Prone] :
       zip(Features.Sites, Features.Rows, Proneness))
    append_values(Numbers, Where.Index, Prone,
                  Predictor->severity().numberOfLeaf(Row));
  LLVMContext &Context = F.getContext();
  F.setMetadata(
      ScoresMetadata,
      MDNode::get(Context, ConstantAsMetadata::get(
                               ConstantDataArray::get(Context, Numbers))));
  return Error::success();
}

Error scoreInstructions(Module &M, Session &S) {
  if (!usesModel(S.Options.Protect) && S.Options.ReportPath.empty())
    return Error::success();
  for (Function &F : M)
    if (F.hasFnAttribute(note::Scheme))
      SDC_CHECK(score(F, S));
  return Error::success();
}

Expected<Scores> scoresOf(Function &F, Session &S, bool Needed) {
  if (Needed && !F.hasMetadata(ScoresMetadata))
    SDC_CHECK(score(F, S));
  Scores Found;
  const MDNode *Node = F.getMetadata(ScoresMetadata);
  const auto *Numbers =
      Node ? mdconst::dyn_extract<ConstantDataArray>(Node->getOperand(0))
           : nullptr;
  if (!Numbers)
    return Found;
  SDC_TRY(Predictor, S.model());
  for (uint64_t At = 0; At + 2 < Numbers->getNumElements(); At += 3)
    Found[static_cast<unsigned>(Numbers->getElementAsDouble(At))] = {
        Numbers->getElementAsDouble(At + 1),
        Predictor->severity().leaf(
            static_cast<size_t>(Numbers->getElementAsDouble(At + 2)))};
  return Found;
}

} // namespace sdc
