#include "predictor/Model.h"

#include "predictor/ModelFile.h"
#include "support/Files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <xgboost/c_api.h>

#include <cmath>
#include <numeric>

using namespace llvm;

namespace sdc {

static const unsigned char BuiltIn[] = {
#include "DefaultModel.inc"
};

static StringRef builtInText() {
  return {reinterpret_cast<const char *>(BuiltIn), sizeof BuiltIn - 1};
}

struct Model::Recipe {
  int Rounds;
  const char *Depth, *Rate;
  std::string Damping;
  /// Misses beyond this pull no harder, so that the fit tends to the median.
  float Tolerated = INFINITY;
  const char *Method = "exact";
};

static Error check(int Status) {
  if (Status == 0)
    return Error::success();
  return fail("XGBoost: " + StringRef(XGBGetLastError()).split('\n').first);
}

static Expected<std::shared_ptr<void>> makeMatrix(ArrayRef<FeatureRow> Rows,
                                                  ArrayRef<Feature> Columns,
                                                  float Missing) {
  std::vector<float> Cells;
  for (const FeatureRow &Row : Rows)
    for (const Feature F : Columns)
      Cells.push_back(Row[F] == Missing || Row[F] == Absent ? NAN : Row[F]);
  DMatrixHandle Handle = nullptr;
  SDC_CHECK(check(XGDMatrixCreateFromMat_omp(
      Cells.data(), Rows.size(), Columns.size(), NAN, &Handle, /*nthread=*/1)));
  return std::shared_ptr<void>(Handle, XGDMatrixFree);
}

static Expected<std::vector<float>> predict(BoosterHandle Booster,
                                            DMatrixHandle Matrix, size_t Rows) {
  const bst_ulong *Shape = nullptr;
  bst_ulong Dimensions = 0;
  const float *Scores = nullptr;
  SDC_CHECK(check(XGBoosterPredictFromDMatrix(
      Booster, Matrix,
      R"({"type":0,"training":false,"iteration_begin":0,"iteration_end":0,)"
      R"("strict_shape":true})",
      &Shape, &Dimensions, &Scores)));
  if (Dimensions != 2 || Shape[0] != Rows || Shape[1] != 1)
    return fail("the model must give one score for each instruction");
  if (any_of(ArrayRef(Scores, Rows),
             [](float Score) { return std::isnan(Score); }))
    return fail("the model gives a score that is not a number");
  return std::vector<float>(Scores, Scores + Rows);
}

/// A plain regressor misses a little past 0 and 1, and now and then by more.
/// One that often does has learnt something else, such as percentages.
static Expected<std::vector<float>>
asRates(Expected<std::vector<float>> Given) {
  constexpr float MostOvershoot = 0.5, MostShareBeyond = 0.25;
  SDC_TRY(Scores, std::move(Given));
  if (count_if(Scores, [](float Score) {
        return Score < -MostOvershoot || Score > 1 + MostOvershoot;
      }) > MostShareBeyond * Scores.size())
    return fail(formatv(
        "its scores run from {0} to {1}; train it on SDC rates from 0 to 1",
        *min_element(Scores), *max_element(Scores)));
  for (float &Score : Scores)
    Score = std::clamp(Score, 0.0F, 1.0F);
  return std::move(Scores);
}

static Error unusable(StringRef Path, Error Cause) {
  return fail(Path + ": cannot use this model: " + toString(std::move(Cause)));
}

static Expected<SeverityTree> builtInTree() {
  return SeverityTree::fromJson(
      *cantFail(checkModelFile(builtInText())).Severity);
}

Error Model::createBooster() {
  SDC_CHECK(check(XGBSetGlobalConfig(R"({"verbosity":0})")));
  BoosterHandle Handle = nullptr;
  SDC_CHECK(check(XGBoosterCreate(nullptr, 0, &Handle)));
  Booster.reset(Handle, XGBoosterFree);
  return check(XGBoosterSetParam(Handle, "nthread", "1"));
}

Expected<Model> Model::parse(StringRef Text) {
  SDC_TRY(File, checkModelFile(Text));
  SDC_TRY(Tree, File.Severity ? SeverityTree::fromJson(*File.Severity)
                              : builtInTree());
  Model Result;
  Result.Columns = File.Columns;
  Result.Missing = File.Missing;
  Result.Tree = Tree;
  SDC_CHECK(Result.createBooster());
  SDC_CHECK(check(XGBoosterLoadModelFromBuffer(
      Result.Booster.get(), File.Text.data(), File.Text.size())));
  // Some mistakes show only when it first scores.
  SDC_TRY(Matrix, makeMatrix({FeatureRow()}, File.Columns, File.Missing));
  SDC_CHECK(predict(Result.Booster.get(), Matrix.get(), 1).takeError());
  return Result;
}

Expected<Model> Model::load(StringRef Path) {
  if (Path.empty())
    return parse(builtInText());
  SDC_TRY(Text, readText(Path, "write it with save_model(\"NAME.json\")"));
  Expected<Model> Result = parse(Text);
  if (!Result)
    return unusable(Path, Result.takeError());
  Result->Path = Path;
  return Result;
}

Error Model::boost(ArrayRef<Example> Examples, const Recipe &How) {
  std::vector<FeatureRow> Rows;
  std::vector<float> Rates, Evidence;
  for (const Example &E : Examples) {
    if (!E.Outcomes.Trials)
      continue;
    Rows.push_back(E.Features);
    Rates.push_back(E.Outcomes.rate());
    Evidence.push_back(E.Weight * E.Outcomes.evidence());
  }
  if (Rows.empty())
    return fail("the data holds no labelled instruction");

  SDC_TRY(Matrix, makeMatrix(Rows, Columns, Missing));
  SDC_CHECK(check(
      XGDMatrixSetFloatInfo(Matrix.get(), "label", Rates.data(), Rows.size())));
  // No sampling and one thread, so that training repeats exactly.
  const std::string Width = std::to_string(Columns.size());
  const std::pair<const char *, const char *> Parameters[] = {
      {"num_feature", Width.c_str()},
      {"tree_method", How.Method},
      {"min_child_weight", "0"},
      {"max_depth", How.Depth},
      {"eta", How.Rate},
      {"lambda", How.Damping.c_str()}};
  BoosterHandle Handle = Booster.get();
  for (const auto &[Name, Value] : Parameters)
    SDC_CHECK(check(XGBoosterSetParam(Handle, Name, Value)));
  for (int Round = 0; Round < How.Rounds; ++Round) {
    std::vector<float> Weights = Evidence;
    if (std::isfinite(How.Tolerated)) {
      SDC_TRY(Scores, predict(Handle, Matrix.get(), Rows.size()));
      for (const auto [Weight, Score, Rate] : zip(Weights, Scores, Rates))
        Weight /= std::hypot(1.0, (Score - Rate) / How.Tolerated);
    }
    const double Total = std::accumulate(Weights.begin(), Weights.end(), 0.0);
    for (float &Weight : Weights)
      Weight *= Rows.size() / Total;
    SDC_CHECK(check(XGDMatrixSetFloatInfo(Matrix.get(), "weight",
                                          Weights.data(), Rows.size())));
    SDC_CHECK(check(XGBoosterUpdateOneIter(Handle, Round, Matrix.get())));
  }

  auto Names =
      to_vector(map_range(Columns, [](Feature F) { return nameOf(F).data(); }));
  SDC_CHECK(check(XGBoosterSetStrFeatureInfo(Handle, "feature_name",
                                             Names.data(), Names.size())));
  SDC_CHECK(check(XGBoosterSetAttr(Handle, VersionAttribute, ModelVersion)));
  return check(
      XGBoosterSetAttr(Handle, SeverityAttribute, Tree.toJson().c_str()));
}

/// Real programs mask much through their data, and labels from another kind of
/// fault may have little to do with our rules.
static bool followsTrace(ArrayRef<Example> Examples) {
  constexpr double MostError = 0.2;
  double Excess = 0;
  for (const Example &E : Examples)
    if (E.Outcomes.Trials)
      Excess += E.Weight * E.Outcomes.evidence() *
                (std::abs(E.Features[Feature::SilentChance] / 100 -
                          E.Outcomes.rate()) -
                 MostError);
  return Excess < 0;
}

Expected<Model> Model::train(ArrayRef<Example> Examples,
                             std::vector<Feature> Columns) {
  if (Columns.empty())
    for (const StringRef Name : FeatureNames)
      Columns.push_back(*featureNamed(Name));
  const bool HasErrors =
      any_of(Examples, [](const Example &E) { return E.Outcomes.Measured; });
  SDC_TRY(Tree, HasErrors ? SeverityTree::fit(Examples) : builtInTree());
  Model Result;
  Result.Columns = std::move(Columns);
  Result.Tree = Tree;
  SDC_CHECK(Result.createBooster());
  BoosterHandle Handle = Result.Booster.get();
  SDC_CHECK(check(XGBoosterSetParam(Handle, "objective", "reg:logistic")));
  SDC_CHECK(check(XGBoosterSetParam(Handle, "base_score", "0.5")));
  if (!is_contained(Result.Columns, Feature::SilentChance) ||
      !followsTrace(Examples)) {
    // A leaf must rest on the instructions of several programs.
    const size_t Damping = std::max<size_t>(Examples.size() / 80, 10);
    SDC_CHECK(Result.boost(Examples, {100, "4", "0.07", std::to_string(Damping),
                                      INFINITY, "hist"}));
    return Result;
  }
  // The first trees repeat the traced chance of an SDC, and the rest correct
  // it. Left to themselves, trees learn a few such programs by heart.
  std::vector<Example> Traced;
  for (unsigned Percent = 0; Percent <= 100; Percent += 2) {
    Example &E = Traced.emplace_back();
    E.Features[Feature::SilentChance] = Percent;
    E.Outcomes.Trials = 10000;
    E.Outcomes.Sdcs = 50 + 99 * Percent;
  }
  SDC_CHECK(Result.boost(Traced, {6, "7", "1", "0"}));
  SDC_CHECK(Result.boost(Examples, {40, "3", "0.1", "300", 0.01F}));
  return Result;
}

Expected<Model> Model::refine(ArrayRef<Example> Examples) const {
  // Labels would pull scores of another scale only part of the way.
  const auto Rows =
      to_vector<0>(map_range(Examples, std::mem_fn(&Example::Features)));
  SDC_CHECK(proneness(Rows).takeError());
  SDC_TRY(Text, serialize());
  SDC_TRY(Result, parse(Text));
  Result.Tree = Tree.refined(Examples);
  SDC_CHECK(Result.boost(Examples, {20, "3", "0.1", "1"}));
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
  SDC_TRY(Matrix, makeMatrix(Rows, Columns, Missing));
  auto Scores = asRates(predict(Booster.get(), Matrix.get(), Rows.size()));
  if (!Scores && !Path.empty())
    return unusable(Path, Scores.takeError());
  return Scores;
}

} // namespace sdc
