// Where ptxas comes to know the operand of an approximate instruction, as by
// unrolling a loop, it works out the exact result in place of the GPU's. A twin
// would then differ with no fault, and a loop that twins keep from being
// unrolled would give other bits.
#ifndef SDCOPT_PASSES_APPROXIMATIONS_H
#define SDCOPT_PASSES_APPROXIMATIONS_H

#include "passes/Dataflow.h"
#include "ptx/Translation.h"

namespace sdc {

/// Marks the device functions that some call may give a constant.
void findConstantArguments(llvm::Module &M,
                           llvm::FunctionAnalysisManager &Analyses);

/// Whether ptxas works N out exactly if it knows the last operand.
bool isFoldable(const Dataflow::Node &N);
/// Whether ptxas may come to know that of one of F's instructions.
bool mayFoldApproximation(const Dataflow &Flow);

/// Writes out what Plain shows ptxas to have done, where PTX can say that, and
/// elsewhere forbids twins. Gives the PTX lines whose results
/// may differ from the plain build's. Flow is out of date afterwards.
std::vector<unsigned> pinApproximations(const Dataflow &Flow,
                                        const ptx::MachineCode &Plain);

} // namespace sdc

#endif
