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
  static SeverityTree fit(llvm::ArrayRef<Example> Examples);
  static llvm::Expected<SeverityTree> fromJson(llvm::StringRef Text);
  std::string toJson() const;

  /// Never rises with Tolerance.
  double severeShare(const FeatureRow &Row, double Tolerance) const;
  /// Nested conditions, for people.
  std::string describe() const;

private:
  using Shares = std::array<double, ErrorLevels.size()>;
  struct Node {
    /// Empty in a leaf.
    std::optional<Feature> Test;
    float Threshold = 0;
    /// Children come after their parent.
    size_t Below = 0, Otherwise = 0;
    Shares Above{};
  };

  size_t grow(std::vector<const Example *> Examples, unsigned Depth,
              double LeastWeight);
  void describe(size_t Index, unsigned Depth, std::string &Out) const;

  std::vector<Node> Nodes;
};

} // namespace sdc

#endif
