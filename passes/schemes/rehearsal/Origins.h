// Which words of a kernel's parameters each of its addresses comes from, so
// that a launch can show the memory that it reads apart from what it writes.
#ifndef SDCOPT_PASSES_SCHEMES_REHEARSAL_ORIGINS_H
#define SDCOPT_PASSES_SCHEMES_REHEARSAL_ORIGINS_H

#include "passes/analysis/Dataflow.h"

#include <map>
#include <set>

namespace sdc {

struct ParameterWord {
  unsigned Index = 0;
  int64_t Offset = 0;
  auto operator<=>(const ParameterWord &) const = default;
};

/// With nothing set, it is a number, or lies in the block's own memory.
struct Origin {
  /// Offsets and strides are among them: only a launch can tell.
  std::set<ParameterWord> Words;
  /// It may be a pointer that was loaded through one of these.
  std::set<ParameterWord> Tables;
  bool IsVariable = false, IsUnknown = false, IsOwn = false;

  bool isDirect() const { return Tables.empty() && !IsVariable && !IsUnknown; }
  bool sharesWordWith(const Origin &Other) const;
  void add(const Origin &More);
  bool operator==(const Origin &) const = default;
};

class Origins {
public:
  Origins(const llvm::Function &Kernel, const Dataflow &Flow);

  /// Of the memory outside its block that N reads or writes.
  Origin ofAccess(const Dataflow::Node &N) const;
  unsigned parameters() const { return Names.size(); }

private:
  std::optional<ParameterWord> placeOf(const Dataflow::Node &N,
                                       ptx::Tokens Words) const;
  Origin ofValue(const llvm::Value *V) const;
  Origin trace(const Dataflow::Node &N) const;

  const Dataflow &Flow;
  llvm::SmallVector<llvm::StringRef> Names;
  /// By node: where among the parameters it points, or what it loads there.
  std::map<unsigned, ParameterWord> Places, Loaded;
  std::vector<Origin> OfNodes;
};

} // namespace sdc

#endif
