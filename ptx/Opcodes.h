// All that is known about each PTX opcode and special register.
#ifndef SDCOPT_PTX_OPCODES_H
#define SDCOPT_PTX_OPCODES_H

#include "ptx/Instruction.h"

namespace sdc::ptx {

/// Models see these as numbers: add new classes at the end.
enum class OpClass : uint8_t {
  Move,
  Add,
  Multiply,
  MultiplyAdd,
  Divide,
  Transcendental,
  Logic,
  Shift,
  MinMax,
  Compare,
  Select,
  Convert,
  SpecialRegister,
  Load,
  Texture,
  Exchange,
  Tensor,
  Atomic,
  Store,
  Barrier,
  Call,
  Control,
  Other,
  Unknown
};

enum OpcodeFlag : uint16_t {
  /// Writes the registers of its first operand, unless that is an address.
  Defines = 1 << 0,
  /// Run again on the same inputs, it gives the same result and does no harm.
  Repeatable = 1 << 1,
  ReadsMemory = 1 << 2,
  WritesMemory = 1 << 3,
  /// The lanes of a warp execute it together.
  Collective = 1 << 4,
  /// Often gives the right result from a wrong operand.
  Masks = 1 << 5,
  /// Goes on using its register vectors after it has been issued.
  Asynchronous = 1 << 6,
};

struct Opcode {
  /// A name, optionally with its first modifier. The longer match wins.
  llvm::StringRef Name;
  OpClass Class;
  uint16_t Flags;
  /// Machine instructions that it typically becomes, on 32-bit types.
  float Size;

  bool is(OpcodeFlag Flag) const { return Flags & Flag; }
};

/// Gives a row of class Unknown for an opcode that is not in the table.
const Opcode &opcodeOf(const Instruction &I);

enum class SpecialKind : uint8_t {
  NotSpecial,
  /// Fixed for a thread's life, and the same across its warp.
  Uniform,
  /// Fixed for a thread's life.
  PerThread,
  /// May differ between two reads.
  Volatile
};

SpecialKind specialKindOf(llvm::StringRef Name);

} // namespace sdc::ptx

#endif
