// A chain of twins pays for a copy where it starts and a check where it ends,
// so instructions cannot be ranked one by one. Those costs are submodular, and
// the best set is one side of a minimum cut.
#include "passes/Selection.h"

#include <cmath>
#include <queue>

using namespace llvm;

namespace sdc {
namespace {

/// A minimum cut by push and relabel. Augmenting paths take quadratic time on
/// the long chains that kernels are made of.
class Network {
public:
  static constexpr double Never = 1e9;

  explicit Network(size_t Count) : Nodes(Count) {}

  size_t addNode() {
    Nodes.emplace_back();
    return Nodes.size() - 1;
  }

  /// Earns Gain, which may be negative, if N is chosen.
  void setGain(size_t N, double Gain) {
    Nodes[N].Excess = Gain > 0 ? whole(Gain) : -whole(-Gain);
  }

  /// Costs Penalty if From is chosen and To is not.
  void addEdge(unsigned From, unsigned To, double Penalty) {
    if (From == To)
      return;
    const unsigned Forward = Arcs.size();
    Arcs.push_back({whole(Penalty), To});
    Arcs.push_back({0, From});
    Nodes[From].Out.push_back(Forward);
    Nodes[To].Out.push_back(Forward ^ 1);
  }

  /// The nodes that can send nothing more to one that is short of flow.
  Chosen cut() {
    for (measureHeights(); !Active.empty(); measureHeights())
      for (Work = 0; !Active.empty() && Work < Arcs.size(); Active.pop())
        discharge(Active.front());
    Chosen Set;
    for (const Node &N : Nodes)
      Set.push_back(N.Height == CutOff);
    return Set;
  }

private:
  static constexpr unsigned CutOff = ~0U;

  /// Arcs A and A ^ 1 are each other's reverse.
  struct Arc {
    int64_t Room;
    unsigned To;
  };
  struct Node {
    /// Negative while it is short of flow.
    int64_t Excess = 0;
    /// At most the number of arcs from it to such a node.
    unsigned Height = 0;
    SmallVector<unsigned, 8> Out;
  };

  /// Whole numbers keep the flow exact.
  static int64_t whole(double Amount) {
    return std::llround(std::min(Amount, Never) * 4096);
  }

  /// Makes the heights exact, and queues the nodes whose excess can drain.
  void measureHeights() {
    std::vector<unsigned> Order;
    for (unsigned N = 0; N < Nodes.size(); ++N) {
      Nodes[N].Height = Nodes[N].Excess < 0 ? 0 : CutOff;
      if (Nodes[N].Excess < 0)
        Order.push_back(N);
    }
    for (size_t I = 0; I < Order.size(); ++I)
      for (const unsigned A : Nodes[Order[I]].Out)
        if (Node &From = Nodes[Arcs[A].To];
            Arcs[A ^ 1].Room && From.Height == CutOff) {
          From.Height = Nodes[Order[I]].Height + 1;
          Order.push_back(Arcs[A].To);
        }
    // Highest first, so that one sweep gathers all the excess along a chain.
    Active = {};
    for (const unsigned N : reverse(Order))
      if (Nodes[N].Excess > 0)
        Active.push(N);
  }

  /// Pushes N's excess downhill, and raises N if some is left.
  void discharge(unsigned N) {
    Node &From = Nodes[N];
    unsigned Lowest = CutOff;
    for (const unsigned A : From.Out) {
      ++Work;
      Node &To = Nodes[Arcs[A].To];
      if (Arcs[A].Room && To.Height < From.Height) {
        const int64_t Amount = std::min(From.Excess, Arcs[A].Room);
        if (To.Excess <= 0 && To.Excess + Amount > 0)
          Active.push(Arcs[A].To);
        Arcs[A].Room -= Amount;
        Arcs[A ^ 1].Room += Amount;
        To.Excess += Amount;
        From.Excess -= Amount;
        if (!From.Excess)
          return;
      }
      if (Arcs[A].Room)
        Lowest = std::min(Lowest, To.Height);
    }
    From.Height = Lowest == CutOff ? CutOff : Lowest + 1;
    if (From.Height != CutOff)
      Active.push(N);
  }

  std::vector<Node> Nodes;
  std::vector<Arc> Arcs;
  std::queue<unsigned> Active;
  /// Arcs looked at since the heights were last exact.
  size_t Work = 0;
};

} // namespace

Chosen selectAtPrice(ArrayRef<Candidate> Candidates, double Price) {
  Network Net(Candidates.size());
  for (size_t N = 0; N < Candidates.size(); ++N) {
    const Candidate &C = Candidates[N];
    Net.setGain(N, C.Eligible ? C.Benefit - Price * C.Cost : -Network::Never);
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
  Chosen Set = Net.cut();
  Set.resize(Candidates.size());
  return Set;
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
