// A kernel's machine code, as nvdisasm reads it.
#ifndef SDCOPT_INJECTOR_SASS_LISTING_H
#define SDCOPT_INJECTOR_SASS_LISTING_H

#include "injector/sass/Machine.h"
#include "ptx/Cubin.h"

#include <string>
#include <vector>

namespace sdc::sass {

struct Instruction {
  uint32_t Offset = 0;
  RawWord Bits;
  /// Without the guard.
  std::string Text;
  std::string Name;
  std::vector<std::string> Modifiers, Operands;
  Pred Guard;
  bool GuardIsUniform = false;
  /// Part of sdcopt's error handler, which ptxas puts after the kernel's code.
  bool InHandler = false;
  /// Where an indexed branch can go.
  std::vector<uint32_t> Targets;

  bool has(llvm::StringRef Modifier) const;
};

/// One entry for each 16 bytes of the kernel's section.
using Listing = std::vector<Instruction>;

/// Text is one line of nvdisasm's, between the offset and the semicolon.
Instruction parseInstruction(llvm::StringRef Text);

/// Keeps nvdisasm's output in CacheFolder, for later runs of the program.
llvm::Expected<Listing> disassemble(const ptx::Cubin &Binary,
                                    const ptx::Cubin::Symbol &Kernel,
                                    const std::string &Nvdisasm,
                                    const std::string &CacheFolder);

/// Those of the error handler do not count: no replay runs it.
bool hasAtomics(const Listing &Code);

/// The number in "R12", "UR4.64" or "P0", if Text is that kind of register.
/// RZ is 255, URZ 63, PT and UPT 7.
std::optional<unsigned> registerNumber(llvm::StringRef Text,
                                       llvm::StringRef Kind);

} // namespace sdc::sass

#endif
