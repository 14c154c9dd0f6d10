// Chooses the registers that our code uses beside a kernel's own.
#ifndef SDCOPT_INJECTOR_SASS_SM90_REGISTERS_H
#define SDCOPT_INJECTOR_SASS_SM90_REGISTERS_H

#include "injector/sass/sm90/Lending.h"
#include "injector/sass/sm90/Usage.h"

namespace sdc::sass::sm90 {

struct RegisterChoice {
  /// The first of our general registers at each instruction.
  std::vector<unsigned> Windows;
  /// With no predicate free, one is saved and restored around our code.
  bool Borrows = false;
};

/// Also gives Added its predicate and uniform registers, and Lent its own.
/// OwnStack is the kernel's, in bytes.
llvm::Expected<RegisterChoice>
chooseRegisters(const Listing &Instructions, llvm::ArrayRef<Effects> AllEffects,
                uint32_t OwnStack, Usage Used, AppendedCode &Added,
                Lending &Lent);

} // namespace sdc::sass::sm90

#endif
