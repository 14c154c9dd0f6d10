// A chain of twins pays for a copy where it starts and a check where it ends,
// so instructions cannot be ranked one by one. Those costs are submodular, and
// the best set is one side of a minimum cut.
#include "passes/Selection.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/boykov_kolmogorov_max_flow.hpp>

#include <cmath>

using namespace llvm;

namespace sdc {
namespace {

class Network {
public:
  static constexpr double Never = 1e9;

  explicit Network(size_t Nodes)
      : Source(Nodes), Sink(Nodes + 1), G(Nodes + 2) {}

  size_t addNode() { return add_vertex(G); }

  /// Costs Penalty if From is chosen and To is not.
  void addEdge(size_t From, size_t To, double Penalty) {
    if (From == To)
      return;
    // Whole numbers keep the flow exact.
    const int64_t Capacity = std::llround(std::min(Penalty, Never) * 4096);
    const auto Forward = add_edge(From, To, Arc{Capacity}, G).first;
    const auto Backward = add_edge(To, From, Arc{}, G).first;
    G[Forward].Reverse = Backward;
    G[Backward].Reverse = Forward;
  }

  Chosen cut() {
    std::vector<boost::default_color_type> Sides(num_vertices(G));
    boykov_kolmogorov_max_flow(G, get(&Arc::Capacity, G),
                               get(&Arc::Residual, G), get(&Arc::Reverse, G),
                               Sides.data(), get(boost::vertex_index, G),
                               Source, Sink);
    // White nodes can still reach the sink; all others may join the source.
    Chosen Set(Source);
    for (size_t N = 0; N < Source; ++N)
      Set[N] = Sides[N] != boost::white_color;
    return Set;
  }

  const size_t Source, Sink;

private:
  using Traits =
      boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>;
  struct Arc {
    int64_t Capacity = 0, Residual = 0;
    Traits::edge_descriptor Reverse;
  };
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS,
                        boost::no_property, Arc>
      G;
};

} // namespace

Chosen selectAtPrice(ArrayRef<Candidate> Candidates, double Price) {
  Network Net(Candidates.size());
  for (size_t N = 0; N < Candidates.size(); ++N) {
    const Candidate &C = Candidates[N];
    const double Gain =
        C.Eligible ? C.Benefit - Price * C.Cost : -Network::Never;
    if (Gain > 0)
      Net.addEdge(Net.Source, N, Gain);
    else if (Gain < 0)
      Net.addEdge(N, Net.Sink, -Gain);
    if (C.TiedTo) {
      Net.addEdge(N, *C.TiedTo, Network::Never);
      Net.addEdge(*C.TiedTo, N, Network::Never);
    }
    // One check or copy serves any number of users, through a node of its own.
    if (C.Eligible && !C.Users.empty()) {
      const size_t Check = C.Users.size() == 1 ? C.Users[0] : Net.addNode();
      Net.addEdge(N, Check, Price * C.CheckCost);
      for (const unsigned User : C.Users)
        Net.addEdge(Check, User, Network::Never);
    }
    if (!C.Carried.empty()) {
      const size_t Copy = C.Carried.size() == 1 ? C.Carried[0] : Net.addNode();
      Net.addEdge(Copy, N, Price * C.CopyCost);
      for (const unsigned User : C.Carried)
        Net.addEdge(User, Copy, Network::Never);
    }
  }
  return Net.cut();
}

double coverageOf(ArrayRef<Candidate> Candidates, const Chosen &Set) {
  double Covered = 0, Total = 0;
  for (size_t N = 0; N < Candidates.size(); ++N) {
    Total += Candidates[N].Benefit;
    Covered += Set[N] ? Candidates[N].Benefit : 0;
  }
  return Total > 0 ? Covered / Total : 1;
}

double priceForCoverage(ArrayRef<Candidate> Candidates, double Share) {
  constexpr int Steps = 9;
  double Low = 1.0 / 256, High = 2, Best = 0;
  for (int Step = 0; Step < Steps; ++Step) {
    const double Price = std::sqrt(Low * High);
    if (coverageOf(Candidates, selectAtPrice(Candidates, Price)) >= Share)
      Best = Low = Price;
    else
      High = Price;
  }
  return Best;
}

} // namespace sdc
