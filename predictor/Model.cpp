#include "predictor/Model.h"

#include "predictor/ModelFile.h"
#include "support/Files.h"

#include "llvm/ADT/STLExtras.h"

#include <xgboost/c_api.h>

#include <cmath>

using namespace llvm;

namespace sdc {

static const unsigned char BuiltIn[] = {
#include "DefaultModel.inc"
};

static StringRef builtInText() {
  return {reinterpret_cast<const char *>(BuiltIn), sizeof BuiltIn - 1};
}

static constexpr int Rounds = 120;
/// No sampling and one thread, so that training repeats exactly.
static constexpr std::pair<const char *, const char *> TrainingParameters[] = {
    {"objective", "reg:logistic"},
    {"tree_method", "exact"},
    {"max_depth", "4"},
    {"eta", "0.08"},
    {"min_child_weight", "0.5"},
    {"lambda", "2"},
    {"base_score", "0.5"}};

static Error check(int Status) {
  if (Status == 0)
    return Error::success();
  return fail("XGBoost: " + StringRef(XGBGetLastError()).split('\n').first);
}

static Expected<std::shared_ptr<void>> makeMatrix(ArrayRef<FeatureRow> Rows) {
  static_assert(sizeof(FeatureRow) == FeatureNames.size() * sizeof(float));
  DMatrixHandle Handle = nullptr;
  SDC_CHECK(check(XGDMatrixCreateFromMat_omp(Rows.front().Values.data(),
                                             Rows.size(), FeatureNames.size(),
                                             NAN, &Handle, /*nthread=*/1)));
  return std::shared_ptr<void>(Handle, XGDMatrixFree);
}

Expected<Model> Model::create(void *TrainingData) {
  SDC_CHECK(check(XGBSetGlobalConfig(R"({"verbosity":0})")));
  BoosterHandle Handle = nullptr;
  SDC_CHECK(
      check(XGBoosterCreate(&TrainingData, TrainingData ? 1 : 0, &Handle)));
  Model Result;
  Result.Booster.reset(Handle, XGBoosterFree);
  SDC_CHECK(check(XGBoosterSetParam(Handle, "nthread", "1")));
  return Result;
}

Expected<Model> Model::parse(StringRef Text) {
  SDC_TRY(TreeText, checkModelFile(Text));
  if (!TreeText)
    TreeText = cantFail(checkModelFile(builtInText()));
  SDC_TRY(Tree, SeverityTree::fromJson(*TreeText));
  SDC_TRY(Result, create(nullptr));
  Result.Tree = Tree;
  // XGBoost tells the format by the first two bytes.
  const std::string Tight = ("{" + Text.split('{').second.ltrim()).str();
  SDC_CHECK(check(XGBoosterLoadModelFromBuffer(Result.Booster.get(),
                                               Tight.data(), Tight.size())));
  // Some mistakes show only when it first scores.
  SDC_CHECK(Result.proneness({FeatureRow()}).takeError());
  return Result;
}

Expected<Model> Model::load(StringRef Path) {
  if (Path.empty())
    return parse(builtInText());
  SDC_TRY(Text, readFile(Path));
  Expected<Model> Result = parse(Text);
  if (!Result)
    return fail(Path +
                ": cannot use this model: " + toString(Result.takeError()));
  return Result;
}

Expected<Model> Model::train(ArrayRef<Example> Examples) {
  std::vector<FeatureRow> Rows;
  std::vector<float> Rates, Weights;
  double Total = 0;
  for (const Example &E : Examples) {
    if (!E.Outcomes.Trials)
      continue;
    Rows.push_back(E.Features);
    Rates.push_back(static_cast<float>(E.Outcomes.Sdcs) / E.Outcomes.Trials);
    Weights.push_back(E.Weight * E.Outcomes.Trials);
    Total += Weights.back();
  }
  if (Rows.empty())
    return fail("the data holds no labelled instruction");
  for (float &Weight : Weights)
    Weight *= Rows.size() / Total;

  SDC_TRY(Matrix, makeMatrix(Rows));
  SDC_CHECK(check(
      XGDMatrixSetFloatInfo(Matrix.get(), "label", Rates.data(), Rows.size())));
  SDC_CHECK(check(XGDMatrixSetFloatInfo(Matrix.get(), "weight", Weights.data(),
                                        Rows.size())));
  SDC_TRY(Result, create(Matrix.get()));
  BoosterHandle Booster = Result.Booster.get();
  for (const auto &[Name, Value] : TrainingParameters)
    SDC_CHECK(check(XGBoosterSetParam(Booster, Name, Value)));
  for (int Round = 0; Round < Rounds; ++Round)
    SDC_CHECK(check(XGBoosterUpdateOneIter(Booster, Round, Matrix.get())));

  Result.Tree = SeverityTree::fit(Examples);
  auto Names = to_vector(
      map_range(FeatureNames, [](StringRef Name) { return Name.data(); }));
  SDC_CHECK(check(XGBoosterSetStrFeatureInfo(Booster, "feature_name",
                                             Names.data(), Names.size())));
  SDC_CHECK(check(XGBoosterSetAttr(Booster, VersionAttribute, ModelVersion)));
  SDC_CHECK(check(XGBoosterSetAttr(Booster, SeverityAttribute,
                                   Result.Tree.toJson().c_str())));
  return Result;
}

Expected<std::string> Model::serialize() const {
  bst_ulong Length = 0;
  const char *Data = nullptr;
  SDC_CHECK(check(XGBoosterSaveModelToBuffer(
      Booster.get(), R"({"format":"json"})", &Length, &Data)));
  return std::string(Data, Length) + "\n";
}

Expected<std::vector<float>> Model::proneness(ArrayRef<FeatureRow> Rows) const {
  if (Rows.empty())
    return std::vector<float>();
  SDC_TRY(Matrix, makeMatrix(Rows));
  const bst_ulong *Shape = nullptr;
  bst_ulong Dimensions = 0;
  const float *Scores = nullptr;
  SDC_CHECK(check(XGBoosterPredictFromDMatrix(
      Booster.get(), Matrix.get(),
      R"({"type":0,"training":false,"iteration_begin":0,"iteration_end":0,)"
      R"("strict_shape":true})",
      &Shape, &Dimensions, &Scores)));
  if (Dimensions != 2 || Shape[0] != Rows.size() || Shape[1] != 1)
    return fail("the model must give one score for each instruction");
  std::vector<float> Result(Scores, Scores + Rows.size());
  for (float &Score : Result) {
    if (std::isnan(Score))
      return fail("the model gives a score that is not a number");
    Score = std::clamp(Score, 0.0F, 1.0F);
  }
  return Result;
}

} // namespace sdc
