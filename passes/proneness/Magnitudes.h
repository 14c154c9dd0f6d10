// How large the result of each instruction usually is.
#ifndef SDCOPT_PASSES_PRONENESS_MAGNITUDES_H
#define SDCOPT_PASSES_PRONENESS_MAGNITUDES_H

#include "passes/analysis/Dataflow.h"

namespace sdc {

/// log2, for each node: by a profile, or else with loaded numbers taken to be
/// about 1, and sizes and indices some hundreds.
std::vector<float> magnitudesOf(const Dataflow &Flow);

/// The same for an operand of N, counted from the result's 0.
float operandMagnitude(const Dataflow &Flow, const Dataflow::Node &N,
                       unsigned Operand, llvm::ArrayRef<float> Magnitudes);

bool isZero(float Magnitude);

/// Moves, loads and shuffles are often untyped; their neighbours tell.
bool holdsFloat(const Dataflow &Flow, const Dataflow::Node &N,
                unsigned Hops = 3);

} // namespace sdc

#endif
