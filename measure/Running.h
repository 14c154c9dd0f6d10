// Runs the builds of one benchmark, by the protocol in docs/benchmarks.md.
#ifndef SDCOPT_MEASURE_RUNNING_H
#define SDCOPT_MEASURE_RUNNING_H

#include "measure/Bench.h"

namespace sdc {

/// What a benchmark's last line says.
struct ResultLine {
  std::string Hash;
  bool Timed = false;
  std::vector<ElementType> Allocations;
};

/// Runs each build at the campaign size. All must give the same bits.
llvm::Expected<ResultLine> compareBuilds(const ProgramResult &Program);

/// Keeps all builds alive at the timing size, lets them take turns, and stores
/// each one's median. All must give the same bits. With Metered, each then runs
/// alone for a second, for its energy.
llvm::Error timeBuilds(ProgramResult &Program, unsigned Rounds,
                       const Gpu *Metered);

} // namespace sdc

#endif
