// ptxas puts a stored constant into a register, and packs a vector of narrow
// values, behind the checks. These stores do so in front of them.
#ifndef SDCOPT_PASSES_SCHEMES_TWIN_STORES_H
#define SDCOPT_PASSES_SCHEMES_TWIN_STORES_H

#include "passes/analysis/Dataflow.h"
#include "passes/checks/OpaqueValues.h"
#include "passes/checks/Signature.h"
#include "passes/schemes/twin/TwinMap.h"

namespace sdc {

/// Whether N stores a vector of bytes or halves, which StoreGuard checks word
/// by word.
bool storesNarrowVector(const Dataflow::Node &N);

class StoreGuard {
public:
  StoreGuard(const Dataflow &Flow, const TwinMap &Twins, OpaqueValues &Hidden,
             Signature &Checks)
      : Flow(Flow), Twins(Twins), Hidden(Hidden), Checks(Checks) {}

  /// Checks a narrow vector, and with AlsoConstants any constants, that N
  /// writes to memory. Does nothing to other instructions.
  void check(const Dataflow::Node &N, bool AlsoConstants);
  /// Replaces those stores, after which Flow is out of date.
  void finish();

private:
  /// An element of what is stored, or a word of several.
  struct Part {
    ptx::Operand Own;
    /// Of a narrow element; the others are checked as any operand is.
    llvm::Value *Twin = nullptr;
    bool IsConstant = false, IsZero = false;
  };

  llvm::SmallVector<Part> partsOf(const Dataflow::Node &N) const;
  llvm::SmallVector<Part> pack(llvm::IRBuilderBase &B,
                               llvm::ArrayRef<Part> Elements, unsigned Bits);

  const Dataflow &Flow;
  const TwinMap &Twins;
  OpaqueValues &Hidden;
  Signature &Checks;
  std::vector<std::pair<llvm::CallInst *, ptx::InstructionBuilder>> Stores;
};

} // namespace sdc

#endif
