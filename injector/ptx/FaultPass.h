// Plants a possible fault after each instruction of a lifted module, with the
// same containment as at the machine level.
#ifndef SDCOPT_INJECTOR_PTX_FAULTPASS_H
#define SDCOPT_INJECTOR_PTX_FAULTPASS_H

#include "injector/Records.h"
#include "ptx/Parser.h"

#include "llvm/IR/Module.h"

namespace sdc {

struct FaultPassOptions {
  /// The size of the module's constant bank.
  uint64_t ConstantBytes = 0;
  Settings Asked;
  /// No fault is planted, so only writes are tested: what they change must be
  /// put back.
  bool OnlyGuardsWrites = false;
};

/// Fills in all of Result but its texts.
void plantFaults(const ptx::Module &Source, llvm::Module &Lifted,
                 const FaultPassOptions &Options, PtxModule &Result);

} // namespace sdc

#endif
