// A small decision tree that gives the share of an instruction's SDCs whose
// error exceeds a tolerance.
#ifndef SDCOPT_PREDICTOR_SEVERITYTREE_H
#define SDCOPT_PREDICTOR_SEVERITYTREE_H

#include "predictor/Features.h"
#include "support/Error.h"

#include "llvm/ADT/ArrayRef.h"

#include <string>
#include <vector>

namespace sdc {

class SeverityTree {
public:
  struct Leaf {
    /// The shares of SDCs whose error is above each of ErrorLevels.
    std::array<double, ErrorLevels.size()> Above{};
    /// The conditions that lead here.
    std::string Branch;

    /// Never rises with Tolerance.
    double severeShare(double Tolerance) const;
  };

  static SeverityTree fit(llvm::ArrayRef<Example> Examples);
  /// The same tests, with each leaf drawn towards the examples that reach it.
  SeverityTree refined(llvm::ArrayRef<Example> Examples) const;
  static llvm::Expected<SeverityTree> fromJson(llvm::StringRef Text);
  std::string toJson() const;

  const Leaf &leafOf(const FeatureRow &Row) const;
  size_t numberOfLeaf(const FeatureRow &Row) const {
    return static_cast<const Node *>(&leafOf(Row)) - Nodes.data();
  }
  /// Null if this tree has no such number.
  const Leaf *leaf(size_t Number) const {
    return Number < Nodes.size() ? &Nodes[Number] : nullptr;
  }
  /// Nested conditions, for people.
  std::string describe() const;

private:
  struct Node : Leaf {
    /// Empty in a leaf.
    std::optional<Feature> Test;
    float Threshold = 0;
    /// Children come after their parent.
    size_t Below = 0, Otherwise = 0;
  };

  size_t grow(std::vector<const Example *> Examples, unsigned Depth,
              double LeastWeight);
  void nameBranches();
  void describe(size_t Index, unsigned Depth, std::string &Out) const;

  std::vector<Node> Nodes;
};

} // namespace sdc

#endif
