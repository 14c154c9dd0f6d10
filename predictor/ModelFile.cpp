#include "predictor/ModelFile.h"

#include "predictor/MissingValues.h"
#include "support/Json.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace sdc {

static Expected<std::vector<Feature>> columnsOf(const Json &Learner) {
  const std::vector<std::string> Names =
      Learner.value("feature_names", Json::array());
  if (Names.empty())
    return fail("it names no features; train it on the named columns of "
                "`sdctool features`");
  std::vector<Feature> Columns;
  for (const std::string &Name : Names) {
    const std::optional<Feature> Found = featureNamed(Name);
    if (!Found)
      return fail("it uses the feature '" + Name + "', which sdcopt lacks");
    if (is_contained(Columns, *Found))
      return fail("it names the feature '" + Name + "' twice");
    Columns.push_back(*Found);
  }
  if (Learner.at("learner_model_param").at("num_feature") !=
      std::to_string(Names.size()))
    return fail("it names " + Twine(Names.size()) +
                " features, and has another number of them");
  return Columns;
}

static bool isWellFormed(const Json &Tree, int64_t Columns) {
  const std::vector<int64_t> Left = Tree.at("left_children"),
                             Right = Tree.at("right_children"),
                             Parents = Tree.at("parents"),
                             Tested = Tree.at("split_indices");
  const int64_t Count = Left.size();
  if (!Count || Tree.at("tree_param").at("num_nodes") != std::to_string(Count))
    return false;
  for (const char *Column : {"right_children", "parents", "split_indices",
                             "split_conditions", "default_left", "base_weights",
                             "loss_changes", "sum_hessian", "split_type"})
    if (std::ssize(Tree.at(Column)) != Count)
      return false;
  const auto Within = [](int64_t Value, int64_t Begin, int64_t End) {
    return Value >= Begin && Value < End;
  };
  for (int64_t Node = 0; Node < Count; ++Node) {
    if (Tree.at("split_type")[Node] != 0 ||
        (Node > 0 && !Within(Parents[Node], 0, Count)))
      return false;
    // XGBoost finds the right child by adding one to the left.
    if (Left[Node] != -1 &&
        (!Within(Left[Node], Node + 1, Count - 1) ||
         Right[Node] != Left[Node] + 1 || !Within(Tested[Node], 0, Columns)))
      return false;
  }
  return true;
}

static Error checkTrees(const Json &Booster, size_t Columns) {
  if (Booster.at("name") != "gbtree")
    return fail("its booster is " + Booster.at("name").dump() +
                ", and must be gbtree");
  const Json &Forest = Booster.at("model"), &Trees = Forest.at("trees");
  if (Forest.at("gbtree_model_param").at("num_trees") !=
          std::to_string(Trees.size()) ||
      Forest.at("tree_info") != Json(std::vector<int>(Trees.size(), 0)))
    return fail("its list of trees is corrupt");
  for (const Json &Tree : Trees)
    if (!Tree.at("categories_nodes").empty())
      return fail("it has categorical splits; train it on the features as "
                  "numbers, without enable_categorical");
  for (size_t Index = 0; Index < Trees.size(); ++Index)
    if (Trees.at(Index).at("id") != Index ||
        !isWellFormed(Trees.at(Index), Columns))
      return fail("tree " + Twine(Index) + " is corrupt");
  return Error::success();
}

/// XGBoost 3.1 writes the intercept as "[5E-1]", which 1.7 reads as 0.5
/// whatever it holds.
static void unwrapIntercept(Json &Learner) {
  Json &Intercept = Learner.at("learner_model_param").at("base_score");
  Intercept = StringRef(Intercept.get<std::string>()).trim("[]").str();
}

/// Replaces those that XGBoost 1.7 cannot load by one that scores alike.
static Error checkObjective(Json &Learner) {
  static constexpr StringRef GiveRates[] = {
      "reg:logistic",      "binary:logistic",     "binary:hinge",
      "reg:squarederror",  "reg:squaredlogerror", "reg:pseudohubererror",
      "reg:absoluteerror", "reg:quantileerror",   "reg:gamma",
      "reg:tweedie",       "count:poisson"};
  Json &Objective = Learner.at("objective");
  const std::string Name = Objective.at("name");
  if (!is_contained(GiveRates, Name))
    return fail("its objective is " + Name +
                ", whose score is no SDC rate; train it with reg:logistic");
  const Json &Shape = Learner.at("learner_model_param");
  if (const std::string Outputs = Shape.value("num_target", "1");
      Outputs != "1")
    return fail("it has " + Outputs +
                " outputs, and must give the SDC rate alone");
  if (Name == "reg:quantileerror" || Name == "reg:squaredlogerror")
    Objective = {{"name", "reg:squarederror"},
                 {"reg_loss_param", {{"scale_pos_weight", "1"}}}};
  return Error::success();
}

/// The intercept is the mean of the labels, where XGBoost has chosen it.
static Error checkIntercept(const Json &Learner) {
  const std::string Text = Learner.at("learner_model_param").at("base_score");
  if (double Mean = 0; to_float(Text, Mean) && (Mean < 0 || Mean > 1))
    return fail(formatv(
        "its scores centre on {0}; train it on SDC rates from 0 to 1", Mean));
  return Error::success();
}

/// After early stopping, scikit-learn's interface scores with the rounds up to
/// the best, though it saves them all. A plain Booster scores with all.
static Error dropRoundsAfterBest(Json &Learner) {
  if (!Learner.contains("attributes"))
    return Error::success();
  Json &Attributes = Learner.at("attributes");
  // The trees that sdctool has added come after the best round, and count.
  if (!Attributes.contains("scikit_learn") ||
      !Attributes.contains("best_iteration") ||
      Attributes.contains(VersionAttribute))
    return Error::success();
  Json &Forest = Learner.at("gradient_booster").at("model"),
       &Sizes = Forest.at("gbtree_model_param");
  uint32_t Best = 0, PerRound = 0;
  if (!to_integer(Attributes.value("best_iteration", ""), Best, 10) ||
      !to_integer(Sizes.value("num_parallel_tree", "1"), PerRound, 10))
    return fail("its best_iteration or num_parallel_tree is no whole number");
  const auto Shorten = [&](const char *Key, uint64_t Length) {
    if (Forest.contains(Key) && Forest[Key].size() > Length)
      Forest[Key].erase(Forest[Key].begin() + Length, Forest[Key].end());
  };
  const uint64_t Rounds = uint64_t{Best} + 1;
  Shorten("trees", Rounds * PerRound);
  Shorten("tree_info", Rounds * PerRound);
  Shorten("iteration_indptr", Rounds + 1);
  Sizes["num_trees"] = std::to_string(Forest.at("trees").size());
  Attributes.erase("best_iteration");
  return Error::success();
}

static Expected<float> missingValueOf(const Json &Attributes, const Json &Trees,
                                      ArrayRef<Feature> Columns) {
  const std::string Given = Attributes.value(MissingAttribute, "nan");
  float Missing = NAN;
  if (!to_float(Given, Missing) || Given.empty())
    return fail(Twine("its attribute ") + MissingAttribute +
                " must be a number or nan, not '" + Given + "'");
  if (Attributes.contains(MissingAttribute) ||
      Attributes.contains(VersionAttribute))
    return Missing;
  if (mayTakeZeroAsMissing(Trees, Columns))
    return fail(
        Twine("it was trained with missing values, as missing=0 and sparse "
              "matrices give, and its file does not say which value that was; "
              "call "
              "booster.set_attr(") +
        MissingAttribute + "=\"0\"), or \"nan\", before saving it");
  return Missing;
}

static Expected<ModelFile> checkDocument(Json Document) {
  if (Document.is_array() && !Document.empty() &&
      Document[0].contains("nodeid"))
    return fail("it comes from dump_model; write it with save_model");
  Json &Learner = Document.at("learner");
  if (Learner.contains("learner_train_param"))
    return fail("it comes from save_config; write it with save_model");
  const Json Attributes = Learner.value("attributes", Json::object());
  const std::string Version = Attributes.value(VersionAttribute, ModelVersion);
  if (Version != ModelVersion)
    return fail("its format version is " + Version +
                ", and this sdcopt reads version " + ModelVersion);
  SDC_TRY(Columns, columnsOf(Learner));
  SDC_CHECK(checkObjective(Learner));
  SDC_CHECK(checkTrees(Learner.at("gradient_booster"), Columns.size()));
  unwrapIntercept(Learner);
  SDC_CHECK(checkIntercept(Learner));
  SDC_CHECK(dropRoundsAfterBest(Learner));
  SDC_TRY(Missing,
          missingValueOf(Attributes,
                         Learner.at("gradient_booster").at("model").at("trees"),
                         Columns));
  ModelFile File{
      .Text = Document.dump(), .Columns = Columns, .Missing = Missing};
  if (Attributes.contains(SeverityAttribute))
    File.Severity = Attributes.at(SeverityAttribute);
  return File;
}

Expected<ModelFile> checkModelFile(StringRef Text) {
  if (Text.starts_with("{L") || Text.starts_with("binf"))
    return fail("it is in XGBoost's binary format; save it under a name that "
                "ends in .json");
  return readJson(Text, "it is not an XGBoost model in JSON", checkDocument);
}

} // namespace sdc
