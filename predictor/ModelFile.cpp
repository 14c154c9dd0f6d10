#include "predictor/ModelFile.h"

#include "predictor/Features.h"
#include "support/Json.h"

using namespace llvm;

namespace sdc {

static Error checkFeatures(const Json &Learner) {
  const std::vector<std::string> Names =
      Learner.value("feature_names", Json::array());
  if (Names.empty())
    return fail("it names no features; train it on the named columns of "
                "`sdctool features`");
  for (const std::string &Name : Names)
    if (!featureNamed(Name))
      return fail("it uses the feature '" + Name + "', which sdcopt lacks");
  for (const auto [Index, Name] : enumerate(FeatureNames))
    if (Index >= Names.size() || Names[Index] != Name)
      return fail("its feature " + Twine(Index + 1) + " must be '" + Name +
                  "'");
  if (Names.size() != FeatureNames.size() ||
      Learner.at("learner_model_param").at("num_feature") !=
          std::to_string(Names.size()))
    return fail("it must have " + Twine(FeatureNames.size()) + " features");
  return Error::success();
}

static bool isWellFormed(const Json &Tree) {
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
    if (Left[Node] != -1 && (!Within(Left[Node], Node + 1, Count - 1) ||
                             Right[Node] != Left[Node] + 1 ||
                             !Within(Tested[Node], 0, FeatureNames.size())))
      return false;
  }
  return Tree.at("categories_nodes").empty();
}

static Error checkTrees(const Json &Booster) {
  if (Booster.at("name") != "gbtree")
    return fail("its booster must be gbtree");
  const Json &Forest = Booster.at("model"), &Trees = Forest.at("trees");
  if (Forest.at("gbtree_model_param").at("num_trees") !=
          std::to_string(Trees.size()) ||
      Forest.at("tree_info") != Json(std::vector<int>(Trees.size(), 0)))
    return fail("its list of trees is corrupt, or it has several outputs");
  for (size_t Index = 0; Index < Trees.size(); ++Index)
    if (Trees.at(Index).at("id") != Index || !isWellFormed(Trees.at(Index)))
      return fail("tree " + Twine(Index) + " is corrupt");
  return Error::success();
}

Expected<std::optional<std::string>> checkModelFile(StringRef Text) {
  return readJson(
      Text, "it is not an XGBoost model in JSON",
      [](const Json &Document) -> Expected<std::optional<std::string>> {
        const Json &Learner = Document.at("learner");
        const Json Attributes = Learner.value("attributes", Json::object());
        const std::string Version =
            Attributes.value(VersionAttribute, ModelVersion);
        if (Version != ModelVersion)
          return fail("its format version is " + Version +
                      ", and this sdcopt reads version " + ModelVersion);
        SDC_CHECK(checkFeatures(Learner));
        SDC_CHECK(checkTrees(Learner.at("gradient_booster")));
        if (!Attributes.contains(SeverityAttribute))
          return std::nullopt;
        return Attributes.at(SeverityAttribute).get<std::string>();
      });
}

} // namespace sdc
