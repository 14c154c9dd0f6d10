// All that depends on how an architecture encodes its instructions. Another
// one is a folder beside sm90/, and a case in instructionSetOf().
#ifndef SDCOPT_INJECTOR_SASS_INSTRUCTIONSET_H
#define SDCOPT_INJECTOR_SASS_INSTRUCTIONSET_H

#include "injector/PatchRequest.h"
#include "injector/sass/Listing.h"

namespace sdc::sass {

struct PatchedKernel {
  /// The kernel's whole section. No instruction of its own has moved.
  std::vector<RawWord> Text;
  unsigned Registers = 0;
  /// An instruction that may fill the section beyond Text.
  RawWord Padding;
  /// Of local memory, if it needs more than the kernel did.
  std::optional<uint32_t> StackBytes;
};

class InstructionSet {
public:
  virtual ~InstructionSet() = default;

  /// Patches a kernel once, so that any one of its executions can be corrupted
  /// by what a launch finds in the Control block. Fails, with the reason, if
  /// its faults cannot be contained.
  virtual llvm::Expected<PatchedKernel>
  addTrampolines(const ptx::Cubin &Binary, const ptx::Cubin::Symbol &Kernel,
                 const Listing &Instructions,
                 const PatchRequest &Request) const = 0;
};

/// Fails unless the encoding of Binary's architecture has been tested.
llvm::Expected<std::unique_ptr<InstructionSet>>
instructionSetOf(const ptx::Cubin &Binary);

} // namespace sdc::sass

#endif
