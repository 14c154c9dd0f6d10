// How many registers a hardened kernel may use and still launch wherever the
// plain one does.
#ifndef SDCOPT_PASSES_REGISTERS_H
#define SDCOPT_PASSES_REGISTERS_H

#include "ptx/Parser.h"

namespace sdc {

struct RegisterFacts {
  /// What the plain build uses.
  unsigned Plain = 0;
  /// From `.maxntid` or `.reqntid`; 0 without launch bounds.
  unsigned MostThreads = 0;
  /// From `.maxnreg` or `-maxrregcount`; 0 for none.
  unsigned UserLimit = 0;
  /// As many blocks must fit on a multiprocessor as before.
  bool KeepOccupancy = false;
  /// The most that a scheduler of the GPU holds.
  unsigned MostWarps = 16;
};

/// Adds what the kernel's header says, which outranks `-maxrregcount`.
RegisterFacts withDirectives(const ptx::Function &Kernel, RegisterFacts Facts);

unsigned registerLimit(const RegisterFacts &Facts);

/// The lowest count above Registers at which one more would cost a warp.
unsigned nextOccupancyStep(unsigned Registers, unsigned MostWarps);

} // namespace sdc

#endif
