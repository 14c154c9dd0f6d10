// What each instruction asks of a multiprocessor, by the plain build's machine
// code where there is any.
#ifndef SDCOPT_PASSES_COST_WORKLOAD_H
#define SDCOPT_PASSES_COST_WORKLOAD_H

#include "passes/analysis/Memory.h"
#include "ptx/Gpus.h"
#include "ptx/Translation.h"

namespace sdc {

/// The parts of a multiprocessor that can hold a kernel back.
enum Unit : uint8_t { Issue, DataCache, Textures, Fetches, Mathematics, Units };

/// For each unit, the cycles for which one warp keeps it busy.
using Cycles = std::array<double, Units>;

/// Over all of an instruction's executions.
struct Workload {
  Cycles Own{}, Twin{};
  /// Its machine instructions that a fault can hit. One for a whole warp counts
  /// as a 32nd.
  double Targets = 0;
  /// The slots that ptxas saves by merging it into its users.
  double Merged = 0;
};

/// One entry for each node.
std::vector<Workload> workloadsOf(const Dataflow &Flow,
                                  llvm::ArrayRef<Access> Accesses,
                                  const ptx::MachineCode &Plain,
                                  const ptx::Rates &Speed);

} // namespace sdc

#endif
