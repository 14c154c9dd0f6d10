#include "passes/Registers.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

using namespace llvm;

namespace sdc {

// From sm_75 to sm_120, a multiprocessor has four schedulers. Each has 512
// registers for each lane, handed to its warps in steps of 8.
static constexpr unsigned Schedulers = 4, PerScheduler = 512, Step = 8,
                          MostPerThread = 255;
static constexpr unsigned LargestBlockWarps = 8;

static unsigned limitForWarps(unsigned WarpsPerScheduler) {
  return std::min<unsigned>(alignDown(PerScheduler / WarpsPerScheduler, Step),
                            MostPerThread);
}

/// The product of a header directive's numbers; 0 if it is absent.
static unsigned valueOf(const ptx::Function &F, StringRef Directive) {
  const ptx::Tokens Words = F.directive(Directive);
  unsigned Product = !Words.empty();
  for (const ptx::Token &Word : Words)
    if (unsigned Factor = 0; !Word.Text.getAsInteger(0, Factor))
      Product *= Factor;
  return Product;
}

RegisterFacts withDirectives(const ptx::Function &Kernel, RegisterFacts Facts) {
  Facts.MostThreads =
      std::max(valueOf(Kernel, ".maxntid"), valueOf(Kernel, ".reqntid"));
  // Our `.maxnreg` would silently override these limits of the user's.
  if (const unsigned Blocks = valueOf(Kernel, ".minnctapersm"))
    Facts.MostThreads *= Blocks;
  if (const unsigned Own = valueOf(Kernel, ".maxnreg");
      Own || Facts.MostThreads)
    Facts.UserLimit = Own;
  return Facts;
}

unsigned registerLimit(const RegisterFacts &Facts) {
  const unsigned PlainWarps =
      PerScheduler / alignTo(std::max(Facts.Plain, 1U), Step);
  unsigned Limit = limitForWarps(std::min(PlainWarps, LargestBlockWarps));
  if (Facts.KeepOccupancy) {
    Limit = limitForWarps(std::min(PlainWarps, Facts.MostWarps));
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

unsigned nextOccupancyStep(unsigned Registers, unsigned MostWarps) {
  const unsigned Warps = PerScheduler / alignTo(Registers + 1, Step);
  return limitForWarps(std::clamp(Warps, 1U, MostWarps));
}

} // namespace sdc
