// The best set of nodes, where each has a gain and each edge a penalty.
#ifndef SDCOPT_PASSES_SELECTION_MINCUT_H
#define SDCOPT_PASSES_SELECTION_MINCUT_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <cmath>
#include <queue>
#include <vector>

namespace sdc {

/// A minimum cut by push and relabel. Augmenting paths take quadratic time on
/// the long chains that kernels are made of.
class MinCut {
public:
  static constexpr double Never = 1e12;

  explicit MinCut(size_t Count) : Nodes(Count) {}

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
  std::vector<bool> cut() {
    for (measureHeights(); !Active.empty(); measureHeights())
      for (Work = 0; !Active.empty() && Work < Arcs.size(); Active.pop())
        discharge(Active.front());
    std::vector<bool> Set;
    Set.reserve(Nodes.size());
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
    llvm::SmallVector<unsigned, 8> Out;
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
    for (const unsigned N : llvm::reverse(Order))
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

} // namespace sdc

#endif
