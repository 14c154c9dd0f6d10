// Device code that would reach the output without passing through sdcopt.
#ifndef SDCOPT_DRIVER_UNSEEN_H
#define SDCOPT_DRIVER_UNSEEN_H

#include "driver/Plan.h"
#include "driver/Words.h"
#include "support/Error.h"

namespace sdc::driver {

/// Whether a run of cicc writes PTX to its -o file.
bool writesPtx(const Step &Cicc);

/// Fails if nvcc would make or link code in a form that cannot be hardened.
llvm::Error refuseUnseenCode(const Plan &Steps, const NvccWords &Words);

/// A warning for each input that is machine code already, and not hardened.
std::vector<std::string> warnOfUnseenCode(const Plan &Steps);

} // namespace sdc::driver

#endif
