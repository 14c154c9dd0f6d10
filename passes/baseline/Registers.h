// How many registers a hardened kernel may use and still launch wherever the
// plain one does.
#ifndef SDCOPT_PASSES_BASELINE_REGISTERS_H
#define SDCOPT_PASSES_BASELINE_REGISTERS_H

#include "ptx/Gpus.h"
#include "ptx/Parser.h"
#include "support/Error.h"

#include "llvm/IR/Module.h"

namespace sdc {

class Session;

struct RegisterFacts {
  /// What the plain build uses.
  unsigned Plain = 0;
  /// From `.maxntid` or `.reqntid`; 0 without launch bounds.
  unsigned MostThreads = 0;
  /// From `.maxnreg` or `-maxrregcount`; 0 for none.
  unsigned UserLimit = 0;
  /// As many blocks must fit on a multiprocessor as before.
  bool KeepOccupancy = false;
};

/// Adds what the kernel's header says, which outranks `-maxrregcount`.
RegisterFacts withDirectives(const ptx::Function &Kernel, RegisterFacts Facts);

unsigned registerLimit(const RegisterFacts &Facts, const ptx::Gpu &Target);

/// How many warps of a kernel one scheduler can hold, by registers alone.
unsigned residentWarps(unsigned Registers, const ptx::Gpu &Target);

/// The lowest count above Registers at which one more would cost a warp.
unsigned nextOccupancyStep(unsigned Registers, const ptx::Gpu &Target);

/// What any function that makes a call needs.
inline constexpr unsigned FewestRegisters = 24;

/// Gives a limit to each kernel that reaches a protected function, and to each
/// such function that is compiled apart.
llvm::Error limitRegisters(llvm::Module &M, Session &S);

} // namespace sdc

#endif
