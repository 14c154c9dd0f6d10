// Patches sm_90's machine code to take faults.
#ifndef SDCOPT_INJECTOR_SASS_SM90_TRAMPOLINES_H
#define SDCOPT_INJECTOR_SASS_SM90_TRAMPOLINES_H

#include "injector/sass/InstructionSet.h"

namespace sdc::sass::sm90 {

class Sm90 final : public InstructionSet {
public:
  llvm::Expected<PatchedKernel>
  addTrampolines(const ptx::Cubin &Binary, const ptx::Cubin::Symbol &Kernel,
                 const Listing &Instructions,
                 const PatchRequest &Request) const override;
};

} // namespace sdc::sass::sm90

#endif
