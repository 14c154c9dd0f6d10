// A unit of one multiprocessor that corrupts its results through a whole run.
#ifndef SDCOPT_INJECTOR_DEFECT_H
#define SDCOPT_INJECTOR_DEFECT_H

#include "llvm/ADT/StringRef.h"

#include <compare>
#include <cstdint>

namespace sdc {

enum class Unit : uint8_t { Single, Double, Tensor, Integer };
inline constexpr llvm::StringRef UnitNames[] = {"f32", "f64", "tensor", "int"};

struct Defect {
  static constexpr uint32_t Nowhere = 0xffff, AllLanes = ~0U;

  uint32_t Multiprocessor = Nowhere;
  /// A mask.
  uint32_t Lanes = AllLanes;
  Unit In = Unit::Single;
  /// One result in this many has the bits of Flip flipped: of a result in
  /// several registers, those of the last.
  uint32_t Period = 1, Flip = 0;

  auto operator<=>(const Defect &) const = default;
};

} // namespace sdc

#endif
