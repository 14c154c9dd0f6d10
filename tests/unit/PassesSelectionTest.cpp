#include "passes/selection/Selection.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <gmock/gmock.h>
#include <random>

using namespace sdc;

namespace {

/// Small whole numbers, so that sums are exact and ties are common.
std::vector<Candidate> randomCandidates(std::mt19937 &Random, unsigned Count) {
  std::vector<Candidate> Candidates(Count);
  for (Candidate &C : Candidates) {
    C.Eligible = Random() % 8;
    C.Benefit = Random() % 8;
    C.Cost = Random() % 4;
    C.CheckCost = Random() % 4;
    C.CopyCost = Random() % 4;
    for (auto *List : {&C.Users, &C.Carried})
      for (unsigned Left = Random() % 3; Left; --Left)
        List->push_back(Random() % Count);
    if (Random() % 8 == 0)
      C.TiedTo = Random() % Count;
  }
  return Candidates;
}

double worthOf(const std::vector<Candidate> &Candidates, unsigned Set,
               double Price) {
  const auto In = [&](unsigned N) -> bool { return Set >> N & 1; };
  double Worth = 0;
  for (const auto [N, C] : llvm::enumerate(Candidates)) {
    // GCC 12.2 at -O1 miscompiles `In(N) != In(*C.TiedTo)`.
    const unsigned Tied = 1U << N | 1U << C.TiedTo.value_or(N);
    if ((In(N) && !C.Eligible) || ((Set & Tied) && (Set & Tied) != Tied))
      return -1;
    if (In(N))
      Worth += C.Benefit -
               Price * (C.Cost + (llvm::all_of(C.Users, In) ? 0 : C.CheckCost));
    else if (llvm::any_of(C.Carried, In))
      Worth -= Price * C.CopyCost;
  }
  return Worth;
}

TEST(Selection, IsTheLargestBestSetOfAll) {
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  for (unsigned Round = 0; Round < 600; ++Round) {
    const unsigned Count = 1 + Round % 10;
    const auto Candidates = randomCandidates(Random, Count);
    const double Price = Random() % 9 / 4.0;
    // The union of two best sets is one too, so the largest comes last.
    unsigned Best = 0;
    for (unsigned Set = 1; Set < 1U << Count; ++Set)
      if (worthOf(Candidates, Set, Price) >= worthOf(Candidates, Best, Price))
        Best = Set;
    Subset Wanted;
    for (unsigned N = 0; N < Count; ++N)
      Wanted.push_back(Best >> N & 1);
    ASSERT_EQ(selectAtPrice(Candidates, Price), Wanted) << "round " << Round;
  }
}

TEST(Selection, NeverGrowsWithThePrice) {
  std::mt19937 Random(2); // NOLINT(bugprone-random-generator-seed)
  const auto Candidates = randomCandidates(Random, 500);
  Subset Cheaper = selectAtPrice(Candidates, 0);
  for (unsigned Quarters = 1; Quarters < 16; ++Quarters) {
    const Subset Dearer = selectAtPrice(Candidates, Quarters / 4.0);
    for (const auto [Before, After] : llvm::zip(Cheaper, Dearer))
      ASSERT_TRUE(Before || !After);
    Cheaper = Dearer;
  }
}

/// Each feeds the next, and the last a store.
std::vector<Candidate> chainOf(unsigned Count) {
  std::vector<Candidate> Chain(Count + 1);
  for (unsigned N = 0; N < Count; ++N)
    Chain[N] = {true, 1, 1, 1, {N + 1}, 1, {N + 1}};
  return Chain;
}

TEST(Selection, TakesOneStretchOfALikeChain) {
  const auto Chain = chainOf(100);
  const Subset Half = selectForCoverage(Chain, 0.5);
  EXPECT_EQ(coverageOf(Chain, Half), 0.5);
  EXPECT_EQ(costOf(Chain, Half), 51);
  const Subset Cheap = selectForCost(
      Chain, [&](const Subset &Set) { return costOf(Chain, Set) <= 21; });
  EXPECT_EQ(coverageOf(Chain, Cheap), 0.2);
}

TEST(Selection, StopsWhereTheLossIsLeast) {
  // The loss is 0.004 for each of 100, and 2 * missed^2: least at 90.
  const std::vector<Candidate> Alike(
      100, {.Eligible = true, .Benefit = 1, .Cost = 1});
  const Subset Set = selectForLoss(
      Alike, [](double Covered) { return 0.1 / (1.0001 - Covered); },
      [&](const Subset &Some) {
        return 0.004 * costOf(Alike, Some) +
               2 * std::pow(1 - coverageOf(Alike, Some), 2);
      });
  EXPECT_NEAR(coverageOf(Alike, Set), 0.9, 1.0 / 32);
}

TEST(Selection, TakesAllUsersOfOneThatNeedsThem) {
  std::vector<Candidate> Pair{
      {.Eligible = true, .Benefit = 9, .Cost = 1, .Users = {1}},
      {.Eligible = true, .Benefit = 0, .Cost = 2}};
  EXPECT_EQ(selectForCoverage(Pair, 0.9), Subset({true, false}));
  Pair[0].NeedsUsers = true;
  EXPECT_EQ(selectForCoverage(Pair, 0.9), Subset({true, true}));
}

TEST(Selection, MeetsItsTargetAndKeepsTies) {
  std::mt19937 Random(3); // NOLINT(bugprone-random-generator-seed)
  for (unsigned Round = 0; Round < 200; ++Round) {
    const auto Candidates = randomCandidates(Random, 40);
    const double Share = Random() % 100 / 100.0, Budget = Random() % 150;
    const Subset Covering = selectForCoverage(Candidates, Share),
                 Affordable = selectForCost(Candidates, [&](const Subset &Set) {
                   return costOf(Candidates, Set) <= Budget;
                 });
    ASSERT_GE(
        coverageOf(Candidates, Covering),
        std::min(Share, coverageOf(Candidates, selectAtPrice(Candidates, 0))));
    ASSERT_LE(costOf(Candidates, Affordable), Budget);
    for (const Subset &Set : {Covering, Affordable})
      for (const auto [N, C] : llvm::enumerate(Candidates)) {
        ASSERT_TRUE(C.Eligible || !Set[N]);
        ASSERT_EQ(Set[N], Set[C.TiedTo.value_or(N)]);
      }
  }
}

} // namespace
