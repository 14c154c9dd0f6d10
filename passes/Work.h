// What each instruction asks of a multiprocessor, by the plain build's machine
// code where there is any.
#ifndef SDCOPT_PASSES_WORK_H
#define SDCOPT_PASSES_WORK_H

#include "passes/Memory.h"
#include "ptx/Translation.h"

namespace sdc {

/// The parts of a multiprocessor that can hold a kernel back.
enum Unit : uint8_t { Issue, DataCache, Textures, Fetches, Mathematics, Units };

/// For each unit, the cycles for which one warp keeps it busy.
using Cycles = std::array<double, Units>;

inline constexpr double CyclesPerSlot = 0.25;

/// Over all of an instruction's executions.
struct Work {
  Cycles Own{}, Twin{};
  /// Its machine instructions that a fault can hit. One for a whole warp counts
  /// as a 32nd.
  double Targets = 0;
  /// The slots that ptxas saves by merging it into its users.
  double Merged = 0;
};

/// One entry for each node.
std::vector<Work> workOf(const Dataflow &Flow, llvm::ArrayRef<Access> Accesses,
                         const ptx::MachineCode &Plain);

} // namespace sdc

#endif
