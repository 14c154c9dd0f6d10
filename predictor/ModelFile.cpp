#include "predictor/ModelFile.h"

#include "support/Json.h"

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
  return Tree.at("categories_nodes").empty();
}

static Error checkTrees(const Json &Booster, size_t Columns) {
  if (Booster.at("name") != "gbtree")
    return fail("its booster must be gbtree");
  const Json &Forest = Booster.at("model"), &Trees = Forest.at("trees");
  if (Forest.at("gbtree_model_param").at("num_trees") !=
          std::to_string(Trees.size()) ||
      Forest.at("tree_info") != Json(std::vector<int>(Trees.size(), 0)))
    return fail("its list of trees is corrupt, or it has several outputs");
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

Expected<ModelFile> checkModelFile(StringRef Text) {
  if (Text.starts_with("{L"))
    return fail("it is in XGBoost's binary format; save it under a name that "
                "ends in .json");
  return readJson(
      Text, "it is not an XGBoost model in JSON",
      [](Json Document) -> Expected<ModelFile> {
        Json &Learner = Document.at("learner");
        const Json Attributes = Learner.value("attributes", Json::object());
        const std::string Version =
            Attributes.value(VersionAttribute, ModelVersion);
        if (Version != ModelVersion)
          return fail("its format version is " + Version +
                      ", and this sdcopt reads version " + ModelVersion);
        SDC_TRY(Columns, columnsOf(Learner));
        SDC_CHECK(checkTrees(Learner.at("gradient_booster"), Columns.size()));
        unwrapIntercept(Learner);
        ModelFile File{Document.dump(), Columns};
        if (Attributes.contains(SeverityAttribute))
          File.Severity = Attributes.at(SeverityAttribute);
        return File;
      });
}

} // namespace sdc
