// The instruction words and the registers that machine code is made of.
#ifndef SDCOPT_INJECTOR_SASS_MACHINE_H
#define SDCOPT_INJECTOR_SASS_MACHINE_H

#include <cstdint>

namespace sdc::sass {

inline constexpr unsigned Bytes = 16;

/// One instruction. Only an InstructionSet knows what its bits mean.
struct RawWord {
  uint64_t Low = 0, High = 0;
};

struct Reg {
  unsigned Number;
  Reg operator+(unsigned Step) const { return {Number + Step}; }
};
struct UniformReg {
  unsigned Number;
  UniformReg operator+(unsigned Step) const { return {Number + Step}; }
};
struct Pred {
  unsigned Number = 7;
  bool Negated = false;
  Pred operator!() const { return {Number, !Negated}; }
  unsigned bits() const { return Number | Negated << 3; }
};
inline constexpr Reg RZ{255};
inline constexpr UniformReg URZ{63};
inline constexpr Pred PT{};

} // namespace sdc::sass

#endif
