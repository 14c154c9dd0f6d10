#include "predictor/SeverityTree.h"

#include "support/Json.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;

namespace sdc {

static constexpr unsigned MaxDepth = 3;
static constexpr size_t MaxNodes = 255;
/// Of all SDCs, the least share that a leaf rests on.
static constexpr double LeastLeafShare = 0.04;

/// More features fit the training programs better, and others worse.
static constexpr Feature Considered[] = {
    Feature::LargeErrorShare, Feature::IsFloat,      Feature::Width,
    Feature::FeedsAddress,    Feature::FeedsBranch,  Feature::FeedsStoredValue,
    Feature::FloatShare,      Feature::ScalingOnPath};

namespace {

struct Tally {
  double Weight = 0;
  std::array<double, ErrorLevels.size()> Above{};

  void add(const Example &E, double Sign = 1) {
    const double Scale =
        Sign * E.Weight * E.Outcomes.evidence() / E.Outcomes.Trials;
    Weight += Scale * E.Outcomes.Measured;
    for (size_t L = 0; L < Above.size(); ++L)
      Above[L] += Scale * E.Outcomes.Above[L];
  }
  /// Larger as the squared error around the mean shares gets smaller.
  double purity() const {
    double Sum = 0;
    for (const double Count : Above)
      Sum += Count * Count / Weight;
    return Sum;
  }
};

} // namespace

static Tally tally(ArrayRef<const Example *> Examples) {
  Tally All;
  for (const Example *E : Examples)
    All.add(*E);
  return All;
}

SeverityTree SeverityTree::fit(ArrayRef<Example> Examples) {
  std::vector<const Example *> Usable;
  for (const Example &E : Examples)
    if (E.Outcomes.Measured)
      Usable.push_back(&E);
  SeverityTree Tree;
  Tree.grow(Usable, 0, LeastLeafShare * tally(Usable).Weight);
  Tree.nameBranches();
  return Tree;
}

SeverityTree SeverityTree::refined(ArrayRef<Example> Examples) const {
  // What a leaf already says counts for this many instructions.
  constexpr double Prior = 4;
  SeverityTree Result = *this;
  for (const auto [Old, New] : zip(Nodes, Result.Nodes)) {
    double Count = Prior;
    for (const Example &E : Examples) {
      if (!E.Outcomes.Measured || &leafOf(E.Features) != &Old)
        continue;
      const double Worth = std::min(E.Outcomes.Measured / 30.0, 1.0);
      Count += Worth;
      for (const auto [Share, Above] : zip(New.Above, E.Outcomes.Above))
        Share =
            std::lerp(Share, 1.0 * Above / E.Outcomes.Measured, Worth / Count);
    }
    for (double &Share : New.Above)
      Share = std::round(Share * 1e3) / 1e3;
  }
  return Result;
}

size_t SeverityTree::grow(std::vector<const Example *> Examples, unsigned Depth,
                          double LeastWeight) {
  const size_t Index = Nodes.size();
  const Tally All = tally(Examples);
  Node New;
  // With no error measured, every SDC must count as severe.
  for (size_t L = 0; L < ErrorLevels.size(); ++L)
    New.Above[L] = Examples.empty()
                       ? 1
                       : std::round(All.Above[L] / All.Weight * 1e3) / 1e3;
  if (Depth < MaxDepth && !Examples.empty()) {
    // A split must earn its line in the printed tree.
    double Best = All.purity() + 0.01 * LeastWeight;
    for (const Feature F : Considered) {
      stable_sort(Examples, [F](const Example *A, const Example *B) {
        return A->Features[F] < B->Features[F];
      });
      Tally Low, High = All;
      for (size_t I = 0; I + 1 < Examples.size(); ++I) {
        Low.add(*Examples[I]);
        High.add(*Examples[I], -1);
        // Whole thresholds read better.
        const float Next = std::floor(Examples[I + 1]->Features[F]);
        if (Examples[I]->Features[F] >= Next ||
            std::min(Low.Weight, High.Weight) < LeastWeight ||
            Low.purity() + High.purity() <= Best * (1 + 1e-9))
          continue;
        Best = Low.purity() + High.purity();
        New.Test = F;
        New.Threshold = Next;
      }
    }
  }
  Nodes.push_back(New);
  if (!New.Test)
    return Index;
  const auto Middle = std::stable_partition(
      Examples.begin(), Examples.end(),
      [&](const Example *E) { return E->Features[*New.Test] < New.Threshold; });
  New.Below = grow({Examples.begin(), Middle}, Depth + 1, LeastWeight);
  New.Otherwise = grow({Middle, Examples.end()}, Depth + 1, LeastWeight);
  Nodes[Index] = New;
  return Index;
}

void SeverityTree::nameBranches() {
  for (const Node &N : Nodes) {
    if (!N.Test)
      continue;
    const std::string Start = N.Branch + (N.Branch.empty() ? "" : " and ") +
                              nameOf(*N.Test).str(),
                      Bound = formatv("{0:F0}", N.Threshold);
    Nodes[N.Below].Branch = (Start + Twine(" < ") + Bound).str();
    Nodes[N.Otherwise].Branch = (Start + Twine(" >= ") + Bound).str();
  }
}

const SeverityTree::Leaf &SeverityTree::leafOf(const FeatureRow &Row) const {
  const Node *At = &Nodes.front();
  while (At->Test)
    At = &Nodes[Row[*At->Test] < At->Threshold ? At->Below : At->Otherwise];
  return *At;
}

double SeverityTree::Leaf::severeShare(double Tolerance) const {
  // Every SDC exceeds a tolerance of zero.
  if (Tolerance < ErrorLevels.front())
    return std::lerp(1.0, Above.front(), Tolerance / ErrorLevels.front());
  for (size_t L = 1; L < ErrorLevels.size(); ++L)
    if (Tolerance < ErrorLevels[L])
      return std::lerp(Above[L - 1], Above[L],
                       std::log(Tolerance / ErrorLevels[L - 1]) /
                           std::log(ErrorLevels[L] / ErrorLevels[L - 1]));
  return Above.back();
}

std::string SeverityTree::toJson() const {
  Json List = Json::array();
  for (const Node &N : Nodes)
    List.push_back(N.Test ? Json{{"feature", nameOf(*N.Test).str()},
                                 {"threshold", N.Threshold},
                                 {"below", N.Below},
                                 {"otherwise", N.Otherwise}}
                          : Json{{"above", N.Above}});
  return List.dump();
}

Expected<SeverityTree> SeverityTree::fromJson(StringRef Text) {
  return readJson(
      Text, "the severity tree",
      [](const Json &List) -> Expected<SeverityTree> {
        if (!List.is_array() || List.empty() || List.size() > MaxNodes)
          return fail("the severity tree needs 1 to " + Twine(MaxNodes) +
                      " nodes");
        SeverityTree Tree;
        for (const Json &Entry : List) {
          Node New;
          if (Entry.contains("feature")) {
            const std::string Name = Entry.at("feature");
            New = {{},
                   featureNamed(Name),
                   Entry.at("threshold"),
                   Entry.at("below"),
                   Entry.at("otherwise")};
            if (!New.Test)
              return fail("the severity tree tests an unknown feature, " +
                          Name);
            if (std::min(New.Below, New.Otherwise) <= Tree.Nodes.size() ||
                std::max(New.Below, New.Otherwise) >= List.size())
              return fail("the severity tree has a child out of range");
          } else {
            New.Above = Entry.at("above");
            if (!is_sorted(reverse(New.Above)) || New.Above.front() > 1 ||
                New.Above.back() < 0)
              return fail("the severity tree's shares must fall from 1 to 0");
          }
          Tree.Nodes.push_back(New);
        }
        Tree.nameBranches();
        return Tree;
      });
}

void SeverityTree::describe(size_t Index, unsigned Depth,
                            std::string &Out) const {
  const Node &N = Nodes[Index];
  const std::string Indent(2 * Depth, ' ');
  if (!N.Test) {
    Out += Indent + formatv("above 0.1%: {0:F2}, 1%: {1:F2}, 10%: {2:F2}\n",
                            N.Above[2], N.Above[3], N.Above[4])
                        .str();
    return;
  }
  Out += formatv("{0}if {1} < {2:F0}\n", Indent, nameOf(*N.Test), N.Threshold);
  describe(N.Below, Depth + 1, Out);
  Out += Indent + "else\n";
  describe(N.Otherwise, Depth + 1, Out);
}

std::string SeverityTree::describe() const {
  std::string Out;
  describe(0, 0, Out);
  return Out;
}

} // namespace sdc
