// Which instructions steer a warp or make it wait, and by which registers.
#ifndef SDCOPT_INJECTOR_SASS_SM90_STEERING_H
#define SDCOPT_INJECTOR_SASS_SM90_STEERING_H

#include "injector/sass/Listing.h"

#include <optional>

namespace sdc::sass::sm90 {

/// I's first operand, if that is a general register.
std::optional<Reg> firstRegister(const Instruction &I);

/// The one that holds a jump's target, or the lanes to wait for.
std::optional<Reg> steeringRegister(const Instruction &I);

/// The count and the number, if I begins the way in which a divergent warp
/// reaches a block's barrier:
///   WARPSYNC.COLLECTIVE; SHF t, count; LOP3 t, t, 0xf, number; BAR t, t
std::optional<std::pair<Reg, Reg>> barrierOperands(const Listing &Instructions,
                                                   const Instruction &I);

/// Whether I holds a distance, which must change when I is moved.
bool isRelative(const Instruction &I);

bool mayLoop(const Instruction &I);

} // namespace sdc::sass::sm90

#endif
