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

/// Its result follows from its operands alone.
bool onlyComputes(OpClass Class);
/// It only computes, or reads a special register.
bool isSelfContained(OpClass Class);

enum class Opcode : uint8_t {
  Unknown,
#define SDC_OPCODE(Id, ...) Id,
#define SDC_VARIANT(...)
#include "ptx/Opcodes.def"
};

llvm::StringRef spellingOf(Opcode Id);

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

/// A row of Opcodes.def.
struct OpcodeInfo {
  Opcode Id;
  llvm::StringRef Name;
  OpClass Class;
  uint16_t Flags;
  float Size;

  bool is(OpcodeFlag Flag) const { return Flags & Flag; }
};

/// Gives a row of class Unknown for an opcode that is not in the table.
const OpcodeInfo &opcodeOf(const Instruction &I);

enum class SpecialKind : uint8_t {
  NotSpecial,
  /// Fixed for a thread's life, and the same across its warp.
  Uniform,
  /// Fixed for a thread's life.
  PerThread,
  /// May differ between two reads.
  Volatile
};

/// The special registers that some pass tells apart.
enum class Special : uint8_t {
  Unremarkable,
  ThreadIndex,
  Lane,
  BlockIndex,
  BlockCount,
  ClusterIndex,
  ClusterCount,
  /// It tells one launch from another.
  OfLaunch,
  /// Where `grid.sync` counts.
  GridWorkspace
};

struct SpecialInfo {
  llvm::StringRef Name;
  Special Id;
  SpecialKind Kind;
};

const SpecialInfo &specialOf(llvm::StringRef Name);

} // namespace sdc::ptx

#endif
