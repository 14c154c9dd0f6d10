// A chain of twins pays for a copy where it starts and a check where it ends,
// so instructions cannot be ranked one by one. Those costs are submodular, and
// the best set is one side of a minimum cut.
#include "passes/selection/Selection.h"

#include "passes/selection/MinCut.h"

#include "llvm/ADT/IntEqClasses.h"

using namespace llvm;

namespace sdc {

Subset selectAtPrice(ArrayRef<Candidate> Candidates, double Price) {
  MinCut Net(Candidates.size());
  // A profile's counts could outgrow the cut's whole numbers.
  double Scale = 1;
  for (const Candidate &C : Candidates)
    Scale = std::min(Scale,
                     0x1p16 / std::max({C.Benefit, C.Cost, C.CheckCost, 1.0}));
  Price *= Scale;
  for (size_t N = 0; N < Candidates.size(); ++N) {
    const Candidate &C = Candidates[N];
    Net.setGain(N, !C.Eligible  ? -MinCut::Never
                   : C.Required ? MinCut::Never / 0x1p12
                                : Scale * C.Benefit - Price * C.Cost);
    if (C.TiedTo) {
      Net.addEdge(N, *C.TiedTo, MinCut::Never);
      Net.addEdge(*C.TiedTo, N, MinCut::Never);
    }
    // One check or copy serves any number of users, through a node of its own.
    if (C.Eligible && !C.Users.empty()) {
      const size_t Check = C.Users.size() == 1 ? C.Users[0] : Net.addNode();
      Net.addEdge(N, Check, C.NeedsUsers ? MinCut::Never : Price * C.CheckCost);
      for (const unsigned User : C.Users)
        Net.addEdge(Check, User, MinCut::Never);
    }
    if (!C.Carried.empty()) {
      const size_t Copy = C.Carried.size() == 1 ? C.Carried[0] : Net.addNode();
      Net.addEdge(Copy, N, Price * C.CopyCost);
      for (const unsigned User : C.Carried)
        Net.addEdge(User, Copy, MinCut::Never);
    }
  }
  Subset Set = Net.cut();
  Set.resize(Candidates.size());
  return Set;
}

double coverageOf(ArrayRef<Candidate> Candidates, const Subset &Set) {
  double Covered = 0, Total = 0;
  for (size_t N = 0; N < Candidates.size(); ++N) {
    Total += Candidates[N].Benefit;
    Covered += Set[N] ? Candidates[N].Benefit : 0;
  }
  return Total > 0 ? Covered / Total : 1;
}

double costOf(ArrayRef<Candidate> Candidates, const Subset &Set) {
  const auto IsIn = [&](unsigned N) { return Set[N]; };
  double Cost = 0;
  for (const auto [N, C] : enumerate(Candidates))
    if (Set[N])
      Cost += C.Cost + (all_of(C.Users, IsIn) ? 0 : C.CheckCost);
    else if (any_of(C.Carried, IsIn))
      Cost += C.CopyCost;
  return Cost;
}

namespace {

/// The best sets at two prices that differ little, and the sets between them.
/// A chain of like instructions pays off at one price, all at once, yet its
/// start or its end alone needs few more checks.
class Bracket {
public:
  /// The first set is to be too small, and the second enough.
  Bracket(ArrayRef<Candidate> Candidates,
          function_ref<bool(const Subset &, double Price)> IsEnough)
      : Large(selectAtPrice(Candidates, 0)), Ties(Candidates.size()) {
    constexpr int Steps = 10;
    double Low = 1.0 / 4096, High = 4;
    for (const Candidate &C : Candidates)
      Small.push_back(C.Required);
    if (IsEnough(Small, INFINITY))
      Large = Small;
    else if (!IsEnough(Large, 0))
      Small = Large;
    for (int Step = 0; Step < Steps && Small != Large; ++Step) {
      const double Price = std::sqrt(Low * High);
      Subset Set = selectAtPrice(Candidates, Price);
      const bool Enough = IsEnough(Set, Price);
      (Enough ? Low : High) = Price;
      (Enough ? Large : Small) = std::move(Set);
    }
    for (const auto [N, C] : enumerate(Candidates)) {
      Ties.join(N, C.TiedTo.value_or(N));
      if (!Large[N] || Small[N])
        continue;
      Between.push_back(N);
      for (const unsigned User : C.Users)
        if (C.NeedsUsers && !Small[User])
          Ties.join(N, User);
    }
    Ties.compress();
  }

  size_t width() const { return Between.size(); }

  /// The small set, and the first or last Count of those that it lacks.
  Subset with(size_t Count, bool FromEnd) const {
    std::vector<bool> Taken(Ties.getNumClasses());
    for (const unsigned N : FromEnd ? ArrayRef(Between).take_back(Count)
                                    : ArrayRef(Between).take_front(Count))
      Taken[Ties[N]] = true;
    Subset Set = Small;
    for (const unsigned N : Between)
      Set[N] = Taken[Ties[N]];
    return Set;
  }

private:
  Subset Small, Large;
  IntEqClasses Ties;
  std::vector<unsigned> Between;
};

} // namespace

/// Pairs of sets, the first too small and the second large enough, that differ
/// little.
static SmallVector<std::pair<Subset, Subset>>
straddle(ArrayRef<Candidate> Candidates,
         function_ref<bool(const Subset &)> IsEnough) {
  const Bracket Sets(Candidates,
                     [&](const Subset &Set, double) { return IsEnough(Set); });
  SmallVector<std::pair<Subset, Subset>> Pairs{
      {Sets.with(0, false), Sets.with(Sets.width(), false)}};
  for (const bool FromEnd : {false, true}) {
    size_t Few = 0, Many = Sets.width();
    while (Many - Few > 1) {
      const size_t Middle = (Few + Many) / 2;
      (IsEnough(Sets.with(Middle, FromEnd)) ? Many : Few) = Middle;
    }
    Pairs.emplace_back(Sets.with(Few, FromEnd), Sets.with(Many, FromEnd));
  }
  return Pairs;
}

/// With no benefit anywhere, nothing speaks for leaving any out.
static bool lacksBenefit(ArrayRef<Candidate> Candidates) {
  return none_of(Candidates,
                 [](const Candidate &C) { return C.Benefit > 1e-9; });
}

Subset selectForLoss(ArrayRef<Candidate> Candidates,
                     function_ref<double(double)> FairPrice,
                     function_ref<double(const Subset &)> Loss) {
  constexpr size_t Samples = 16;
  if (lacksBenefit(Candidates))
    return selectAtPrice(Candidates, 0);
  const Bracket Sets(Candidates, [&](const Subset &Set, double Price) {
    return Price <= FairPrice(coverageOf(Candidates, Set));
  });
  Subset Best;
  double Least = INFINITY;
  for (const bool FromEnd : {false, true})
    for (size_t Sample = 0; Sample <= Samples; ++Sample) {
      Subset Set = Sets.with(Sets.width() * Sample / Samples, FromEnd);
      if (const double Lost = Loss(Set); Lost < Least)
        std::tie(Least, Best) = std::tie(Lost, Set);
    }
  return Best;
}

Subset selectForCoverage(ArrayRef<Candidate> Candidates, double Share) {
  if (lacksBenefit(Candidates))
    return selectAtPrice(Candidates, 0);
  const auto Pairs = straddle(Candidates, [&](const Subset &Set) {
    return coverageOf(Candidates, Set) >= Share;
  });
  return min_element(Pairs,
                     [&](const auto &A, const auto &B) {
                       return costOf(Candidates, A.second) <
                              costOf(Candidates, B.second);
                     })
      ->second;
}

Subset selectForCost(ArrayRef<Candidate> Candidates,
                     function_ref<bool(const Subset &)> IsAffordable) {
  const auto Pairs = straddle(
      Candidates, [&](const Subset &Set) { return !IsAffordable(Set); });
  return max_element(Pairs,
                     [&](const auto &A, const auto &B) {
                       return coverageOf(Candidates, A.first) <
                              coverageOf(Candidates, B.first);
                     })
      ->first;
}

} // namespace sdc
