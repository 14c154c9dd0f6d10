// How a value changes from one lane of a warp to the next, which decides what
// an access through it costs.
#ifndef SDCOPT_PASSES_COST_STRIDES_H
#define SDCOPT_PASSES_COST_STRIDES_H

#include "passes/analysis/Dataflow.h"

namespace sdc {

/// The stride of a product with a factor that is known only at run time.
inline constexpr float UnknownStride = 4096;

/// An estimate for each node; 0 where all lanes agree. A warp is taken to lie
/// along x.
std::vector<float> laneStridesOf(const Dataflow &Flow);

} // namespace sdc

#endif
