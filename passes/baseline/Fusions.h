// Workloads out which products ptxas fused into sums, and where that does not
// show.
#ifndef SDCOPT_PASSES_BASELINE_FUSIONS_H
#define SDCOPT_PASSES_BASELINE_FUSIONS_H

#include "ptx/InstructionBuilder.h"
#include "ptx/Translation.h"

namespace sdc {

/// A term of a sum that ends in a multiplication.
struct Product {
  llvm::CallInst *Call = nullptr;
  unsigned Term = 0;
  bool Negated = false;
};

struct Fusions {
  /// Each sum that was fused, with its product.
  llvm::SmallVector<std::pair<llvm::CallInst *, Product>> Pairs;
  /// As in Pinned.
  std::vector<unsigned> UncertainLines, Sums;
};

/// Without Plain, ptxas's usual rules decide.
Fusions findFusions(llvm::Function &F, const ptx::MachineCode *Plain,
                    ptx::Decoder &Decode);

/// A floating-point sum or product that names no rounding mode.
bool isUnrounded(const ptx::Operation *Op);

ptx::Operand operandOf(ptx::Decoder &Decode, const llvm::CallInst &Call,
                       unsigned Position);

} // namespace sdc

#endif
