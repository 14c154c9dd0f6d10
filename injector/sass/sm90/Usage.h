// What a kernel's code uses, and so which predicates and uniform registers it
// leaves to ours.
#ifndef SDCOPT_INJECTOR_SASS_SM90_USAGE_H
#define SDCOPT_INJECTOR_SASS_SM90_USAGE_H

#include "injector/sass/Listing.h"

#include <optional>

namespace sdc::sass::sm90 {

bool isWarpSync(const Instruction &I);

class Usage {
public:
  explicit Usage(const Listing &Instructions);

  /// The highest Count free uniform registers in a row, aligned to Count. They
  /// are used from then on.
  std::optional<UniformReg> takeUniform(unsigned Count);

  /// A bit for each. These three leave out the error handler.
  unsigned Predicates = 0;
  bool HasBarrier = false, HasWarpSync = false;

private:
  void add(const Instruction &I);

  /// ptxas never hands out the first four, and the last is URZ.
  uint64_t Uniform = 0x800000000000000f;
};

} // namespace sdc::sass::sm90

#endif
