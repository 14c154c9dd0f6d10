#include "passes/Registers.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

using namespace llvm;

namespace sdc {

// From sm_75 to sm_120, a multiprocessor has four schedulers. Each has 512
// registers for each lane, handed to its warps in steps of 8.
static constexpr unsigned Schedulers = 4, PerScheduler = 512, Step = 8,
                          MostPerThread = 255;
static constexpr unsigned LargestBlockWarps = 8, FullOccupancyWarps = 16;

static unsigned limitForWarps(unsigned WarpsPerScheduler) {
  return std::min<unsigned>(alignDown(PerScheduler / WarpsPerScheduler, Step),
                            MostPerThread);
}

unsigned registerLimit(const RegisterFacts &Facts) {
  const unsigned PlainWarps =
      PerScheduler / alignTo(std::max(Facts.Plain, 1U), Step);
  unsigned Limit = limitForWarps(std::min(PlainWarps, LargestBlockWarps));
  if (Facts.KeepOccupancy) {
    Limit = limitForWarps(std::min(PlainWarps, FullOccupancyWarps));
  } else if (Facts.MostThreads) {
    // Launch bounds rule out large blocks, so twins need not spill.
    const unsigned Warps = divideCeil(Facts.MostThreads, 32 * Schedulers);
    Limit = std::max(Limit, std::min<unsigned>(limitForWarps(Warps),
                                               alignTo(2 * Facts.Plain, Step)));
  }
  if (Facts.UserLimit)
    Limit = std::min(Limit, std::max(Facts.UserLimit, Facts.Plain));
  return Limit;
}

} // namespace sdc
