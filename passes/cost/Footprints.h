// The machine instructions that one execution of each PTX instruction comes to.
// The plain build's line table tells most of it.
#ifndef SDCOPT_PASSES_COST_FOOTPRINTS_H
#define SDCOPT_PASSES_COST_FOOTPRINTS_H

#include "passes/analysis/Dataflow.h"
#include "ptx/Translation.h"

namespace sdc {

struct Footprint {
  double Size = 0;
  /// Those that a fault can hit; one for a whole warp counts as a 32nd.
  double Targets = 0;
  /// Those that fetch a constant or a special register into each lane.
  double Fetches = 0;
};

inline bool readsConstantBank(const Dataflow::Node &N) {
  return N.is(ptx::OpClass::Load) && (N.Op->Memory == ptx::Space::Param ||
                                      N.Op->Memory == ptx::Space::Constant);
}

/// One entry for each node. If Plain is empty, the opcodes' usual sizes.
std::vector<Footprint> footprintsOf(const Dataflow &Flow,
                                    const ptx::MachineCode &Plain);

} // namespace sdc

#endif
