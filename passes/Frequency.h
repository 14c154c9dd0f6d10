// How often a thread runs each block: by a profile, or else by the shape of its
// loops and branches.
#ifndef SDCOPT_PASSES_FREQUENCY_H
#define SDCOPT_PASSES_FREQUENCY_H

#include "passes/Dataflow.h"

namespace llvm {
class LoopInfo;
} // namespace llvm

namespace sdc {

/// A profile leaves Executions on terminators, and the rest on instructions.
enum class Measure : uint8_t { Executions, Magnitude, TrueShare };

void setMeasured(llvm::Instruction &I, Measure What, double Value);
std::optional<double> measured(const llvm::Instruction &I, Measure What);

/// The entry has 1. None has 0, since another input may take another path.
llvm::DenseMap<const llvm::BasicBlock *, double>
blockFrequencies(const llvm::Function &F, const llvm::LoopInfo &Loops,
                 const Dataflow &Flow);

} // namespace sdc

#endif
