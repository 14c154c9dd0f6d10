#include "predictor/Model.h"

#include <gmock/gmock.h>

using namespace sdc;
using llvm::cantFail;
using testing::HasSubstr;

namespace {

FeatureRow rowOf(bool IsFloat) {
  FeatureRow Row;
  Row[Feature::IsFloat] = IsFloat;
  return Row;
}

/// Faults in floats mostly end as small errors; in integers, seldom but badly.
std::vector<Example> examples(size_t Each = 50) {
  const Example Float{rowOf(true), {100, 80, 80, {80, 60, 40, 20, 8, 0, 0}}},
      Integer{rowOf(false), {100, 20, 20, {20, 20, 20, 20, 20, 20, 20}}};
  std::vector<Example> All(Each, Float);
  All.insert(All.end(), Each, Integer);
  return All;
}

TEST(SeverityTree, SplitsOnWhatMatters) {
  EXPECT_EQ(SeverityTree::fit(examples()).describe(),
            "if is_float < 1\n"
            "  above 0.1%: 1.00, 1%: 1.00, 10%: 1.00\n"
            "else\n"
            "  above 0.1%: 0.50, 1%: 0.25, 10%: 0.10\n");
}

TEST(SeverityTree, InterpolatesBetweenLevels) {
  const SeverityTree Tree =
      cantFail(SeverityTree::fromJson(SeverityTree::fit(examples()).toJson()));
  EXPECT_DOUBLE_EQ(Tree.leafOf(rowOf(true)).severeShare(0), 1);
  EXPECT_DOUBLE_EQ(Tree.leafOf(rowOf(true)).severeShare(1e-5), 0.875);
  EXPECT_DOUBLE_EQ(Tree.leafOf(rowOf(true)).severeShare(0.01), 0.25);
  EXPECT_DOUBLE_EQ(Tree.leafOf(rowOf(true)).severeShare(1e9), 0);
  EXPECT_DOUBLE_EQ(Tree.leafOf(rowOf(false)).severeShare(1e9), 1);
}

TEST(SeverityTree, WithoutErrorsCallsEverySdcSevere) {
  EXPECT_EQ(SeverityTree::fit({}).leafOf(rowOf(true)).severeShare(1), 1);
}

TEST(SeverityTree, RefusesCorruptTrees) {
  const auto Problem = [](const char *Text) {
    return toString(SeverityTree::fromJson(Text).takeError());
  };
  EXPECT_THAT(Problem("[]"), HasSubstr("needs 1 to 255 nodes"));
  EXPECT_THAT(Problem(R"([{"above":[0,1,1,1,1,1,1]}])"),
              HasSubstr("must fall"));
  EXPECT_THAT(
      Problem(R"([{"feature":"width","threshold":1,"below":0,"otherwise":0}])"),
      HasSubstr("out of range"));
  EXPECT_THAT(
      Problem(R"([{"feature":"hue","threshold":1,"below":1,"otherwise":2}])"),
      HasSubstr("unknown feature, hue"));
}

TEST(Model, LearnsTheShareOfSdcs) {
  // Training is damped, so it takes this many to come so close.
  const auto Scores = cantFail(cantFail(Model::train(examples(500)))
                                   .proneness({rowOf(true), rowOf(false)}));
  EXPECT_NEAR(Scores[0], 0.8, 0.01);
  EXPECT_NEAR(Scores[1], 0.2, 0.01);
}

TEST(Model, NeedsLabels) {
  EXPECT_THAT(toString(Model::train({Example()}).takeError()),
              HasSubstr("no labelled instruction"));
}

} // namespace
