// Where ptxas comes to know the operand of an approximate instruction, as by
// unrolling a loop, it works out the exact result in place of the GPU's. A twin
// would then differ with no fault, and a loop that twins keep from being
// unrolled would give other bits.
#ifndef SDCOPT_PASSES_BASELINE_APPROXIMATIONS_H
#define SDCOPT_PASSES_BASELINE_APPROXIMATIONS_H

#include "passes/analysis/Dataflow.h"
#include "ptx/Translation.h"
#include "support/Error.h"

namespace sdc {

class Session;

/// Marks the device functions that some call may give a constant.
void findConstantArguments(llvm::Module &M,
                           llvm::FunctionAnalysisManager &Analyses);

/// Whether ptxas may come to know the operand of one of the approximations.
bool mayFoldApproximation(const Dataflow &Flow);

/// Writes out what the plain build shows ptxas to have done, where PTX can say
/// that, and elsewhere forbids twins.
llvm::Error pinApproximations(llvm::Module &M, Session &S);

} // namespace sdc

#endif
