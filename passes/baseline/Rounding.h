// Fixes which products are fused into sums, as the plain build has them.
#ifndef SDCOPT_PASSES_BASELINE_ROUNDING_H
#define SDCOPT_PASSES_BASELINE_ROUNDING_H

#include "ptx/Assembler.h"
#include "support/Error.h"

#include "llvm/IR/Function.h"

namespace sdc {

class Session;

struct Pinned {
  /// Products that now exist only inside an fma.
  unsigned Absorbed = 0;
  /// PTX lines of sums that the plain build fuses only some of the time, or for
  /// which it does not show what it fuses.
  std::vector<unsigned> UncertainLines;
  /// The Site::Index of each sum that had a choice.
  std::vector<unsigned> Sums;
};

/// Without Plain, ptxas's usual rules decide.
Pinned pinRounding(llvm::Function &F, const ptx::MachineCode *Plain);

/// The same as a pass, which warns where it cannot be exact.
llvm::Error pinRounding(llvm::Module &M, Session &S);

/// An approximate quotient that ptxas is to fuse with its only user. It must be
/// duplicated together with that user, and never checked.
bool staysFused(const llvm::Instruction &I);

} // namespace sdc

#endif
