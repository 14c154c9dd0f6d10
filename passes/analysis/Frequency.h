// How often a thread runs each block: by a profile, or else by the shape of its
// loops and branches.
#ifndef SDCOPT_PASSES_ANALYSIS_FREQUENCY_H
#define SDCOPT_PASSES_ANALYSIS_FREQUENCY_H

#include "passes/analysis/Dataflow.h"

namespace llvm {
class LoopInfo;
} // namespace llvm

namespace sdc {

/// A profile leaves Executions on terminators, and the rest on instructions.
enum class Measure : uint8_t { Executions, Magnitude, TrueShare };

void setMeasured(llvm::Instruction &I, Measure What, double Value);
std::optional<double> measured(const llvm::Instruction &I, Measure What);

/// Fills in Flow's Runs and Guessed, and its nodes' Executions, RarestWay and
/// Holds.
void estimateFrequencies(const llvm::Function &F, const llvm::LoopInfo &Loops,
                         Dataflow &Flow);

} // namespace sdc

#endif
