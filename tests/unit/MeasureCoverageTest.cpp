#include "measure/Coverage.h"
#include "predictor/Statistics.h"

#include <gtest/gtest.h>

using namespace sdc;

namespace {

/// Of 1,000 trials. Every other SDC is large.
Tally tallyOf(unsigned Sdcs, unsigned Detected, uint64_t Executions) {
  Campaign Results{.Launches = {{.Executions = Executions}}};
  for (unsigned N = 0; N < 1000; ++N)
    Results.Trials.push_back({.Result = N < Sdcs ? Outcome::Sdc
                                        : N < Sdcs + Detected
                                            ? Outcome::Detected
                                            : Outcome::Masked,
                              .Error = N % 2});
  return Tally::of(Results);
}

TEST(Coverage, CountsALongerProgramAsHitMoreOften) {
  const Coverage C = *coverageOf(tallyOf(500, 0, 100), tallyOf(20, 780, 250));
  EXPECT_DOUBLE_EQ(C.Value, 0.9);
  EXPECT_NEAR(C.Low, 0.846, 0.002);
  EXPECT_NEAR(C.High, 0.936, 0.002);
  EXPECT_DOUBLE_EQ(*detectionRate(tallyOf(20, 780, 250)), 0.975);
  // Padding with harmless instructions earns nothing.
  EXPECT_NEAR(coverageOf(tallyOf(500, 0, 100), tallyOf(250, 0, 200))->Value, 0,
              1e-12);
}

TEST(Coverage, NeedsThirtyPlainSdcs) {
  EXPECT_TRUE(coverageOf(tallyOf(30, 0, 1), tallyOf(0, 0, 1)));
  EXPECT_FALSE(coverageOf(tallyOf(29, 0, 1), tallyOf(0, 0, 1)));
  EXPECT_FALSE(coverageOf(tallyOf(58, 0, 1), tallyOf(0, 0, 1), 0.5));
}

TEST(Statistics, ScoreRates) {
  const Accuracy A =
      accuracyOf({{0.1, 0.0}, {0.2, 0.4}, {0.5, 0.2}, {0.9, 0.7}, {1, 1}});
  EXPECT_DOUBLE_EQ(A.MeanError, 0.16);
  EXPECT_DOUBLE_EQ(A.Precision, 2.0 / 3);
  EXPECT_DOUBLE_EQ(A.Recall, 2.0 / 3);
  EXPECT_DOUBLE_EQ(A.AllProneF1, 0.75);
  EXPECT_DOUBLE_EQ(A.RankCorrelation, 0.9);
}

TEST(Statistics, CoverFromTheHighestScoreDown) {
  EXPECT_DOUBLE_EQ(costToCover({{0, 30, 1}, {1, 10, 9}}, 0.9), 0.25);
  EXPECT_DOUBLE_EQ(costToCover({{1, 30, 1}, {1, 10, 9}}, 0.9), 0.9);
}

} // namespace
