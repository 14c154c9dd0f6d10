// Patches a kernel once, so that any one of its executions can be corrupted by
// what a launch finds in the Control block.
#ifndef SDCOPT_INJECTOR_TRAMPOLINES_H
#define SDCOPT_INJECTOR_TRAMPOLINES_H

#include "injector/Guards.h"

namespace sdc {

/// Fails unless the encoding of Binary's architecture has been tested.
llvm::Error checkArchitecture(const ptx::Cubin &Binary);

struct PatchRequest {
  uint64_t ControlAddress = 0;
  Bounds Allowed;
  unsigned ThreadsPerBlock = 1;
  /// The driver keeps this much at the start of each block's shared memory.
  unsigned ReservedShared = 1024;
  /// The offsets, in order, of instructions that are to take no faults.
  std::vector<uint32_t> Spared;
  auto operator<=>(const PatchRequest &) const = default;
};

struct PatchedKernel {
  /// The kernel's whole section. No instruction of its own has moved.
  std::vector<sass::Word> Text;
  unsigned Registers = 0;
};

/// Fails, with the reason, for a kernel whose faults cannot be contained.
llvm::Expected<PatchedKernel> addTrampolines(const ptx::Cubin &Binary,
                                             const ptx::Cubin::Symbol &Kernel,
                                             const sass::Listing &Instructions,
                                             const PatchRequest &Request);

} // namespace sdc

#endif
