#include "predictor/MissingValues.h"

using namespace llvm;

namespace sdc {

bool mayTakeZeroAsMissing(const Json &Trees, ArrayRef<Feature> Columns) {
  // Where nothing is missing, XGBoost gives every split the same default.
  bool DefaultsLeft = false, DefaultsRight = false, SplitsOffMissing = false;
  for (const Json &Tree : Trees) {
    const std::vector<int64_t> Left = Tree.at("left_children"),
                               Tested = Tree.at("split_indices");
    for (size_t Node = 0; Node < Left.size(); ++Node) {
      if (Left[Node] == -1)
        continue;
      const Json &Default = Tree.at("default_left").at(Node);
      (Default == 1 || Default == true ? DefaultsLeft : DefaultsRight) = true;
      if (FeatureKinds[static_cast<size_t>(Columns[Tested[Node]])] !=
          FeatureKind::Flag)
        continue;
      const double Bound = Tree.at("split_conditions").at(Node);
      if (Bound > 0 && Bound <= 1)
        return false;
      SplitsOffMissing = true;
    }
  }
  return SplitsOffMissing || (DefaultsLeft && DefaultsRight);
}

} // namespace sdc
