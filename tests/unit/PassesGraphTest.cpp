#include "passes/proneness/Reachability.h"

#include <cmath>
#include <gmock/gmock.h>

using namespace sdc;
using testing::ElementsAre;

namespace {

/// A diamond from 0 to 3, an edge back from 3 to 1, and 4 on its own.
Reachability diamond() {
  Reachability G(5);
  for (const auto &[From, To] :
       {std::pair{0, 1}, {0, 2}, {1, 3}, {2, 3}, {3, 1}})
    G.addEdge(From, To);
  return G;
}

TEST(Reachability, DistancesTakeTheLightestPath) {
  EXPECT_THAT(
      diamond().distances([](unsigned N) { return N == 3; },
                          [](unsigned N) { return N == 1 ? 9.F : 1.F; }),
      ElementsAre(2, 1, 1, 0, INFINITY));
}

TEST(Reachability, SmallCountsAreExact) {
  EXPECT_THAT(diamond().reachCounts([](unsigned) { return true; }),
              ElementsAre(4, 2, 3, 2, 1));
  EXPECT_THAT(diamond().reachCounts([](unsigned N) { return N == 2; }),
              ElementsAre(1, 0, 1, 0, 0));
}

TEST(Reachability, LargeCountsAreClose) {
  constexpr unsigned Length = 100000;
  Reachability Chain(Length);
  for (unsigned N = 1; N < Length; ++N)
    Chain.addEdge(N, N - 1);
  const auto Counts = Chain.reachCounts([](unsigned) { return true; });
  for (const unsigned N : {100, 1000, 10000, 99999})
    EXPECT_NEAR(Counts[N], N + 1, 0.4 * N);
}

} // namespace
