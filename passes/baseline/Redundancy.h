// Finds the arithmetic that ptxas may remove: what nothing needs, and what
// repeats another instruction.
#ifndef SDCOPT_PASSES_BASELINE_REDUNDANCY_H
#define SDCOPT_PASSES_BASELINE_REDUNDANCY_H

#include "ptx/Operation.h"

#include "llvm/ADT/DenseSet.h"

namespace sdc {

class Redundancy {
public:
  Redundancy(const llvm::Function &F, ptx::Decoder &Decode);

  bool isDead(const llvm::Instruction &I) const { return !Live.contains(&I); }
  /// Whether another live instruction does the same to the same values. It errs
  /// towards yes: signs, rounding modes and the order of operands are ignored.
  bool isRepeated(const llvm::Instruction &I) const {
    return Repeated.contains(&I);
  }
  /// Equal for values that may be, in the same sense.
  size_t numberOf(const llvm::Value &V) const { return Numbers.lookup(&V); }

private:
  llvm::DenseMap<const llvm::Value *, size_t> Numbers;
  llvm::DenseSet<const llvm::Instruction *> Live, Repeated;
};

/// A copy or a floating-point negation, which ptxas folds into its readers.
bool passesOn(const ptx::Operation *Op);

} // namespace sdc

#endif
