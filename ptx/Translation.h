// What one PTX instruction became in machine code, told from the opcodes.
#ifndef SDCOPT_PTX_TRANSLATION_H
#define SDCOPT_PTX_TRANSLATION_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringRef.h"

namespace sdc::ptx {

struct Translation {
  /// Of floating-point values.
  bool Adds = false, Multiplies = false, Fuses = false;
  /// An atomic that returns nothing.
  bool Reduces = false;
  /// Instructions with a result in each lane, with one for the whole warp, and
  /// with none. Each copy that unrolling made is counted.
  unsigned PerLane = 0, PerWarp = 0, Others = 0;
  /// Those of the first kind that fetch a constant or a special register.
  unsigned Fetches = 0;
  /// Those that add or multiply floating-point values.
  unsigned Arithmetic = 0;
  /// Those that ask the special-function unit, and of them for a reciprocal.
  unsigned Approximations = 0, Reciprocals = 0;

  unsigned size() const { return PerLane + PerWarp + Others; }
  /// Counts the machine instruction that Encoding starts with.
  void add(llvm::StringRef Encoding);
};

/// By Site::Index. No entry means no machine code.
using MachineCode = llvm::DenseMap<unsigned, Translation>;

} // namespace sdc::ptx

#endif
