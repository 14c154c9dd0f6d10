// Link-time optimisation. Objects hold LTO-IR, which sdcopt cannot read, so the
// code is hardened when nvlink has made PTX of it all.
#ifndef SDCOPT_DRIVER_LINKTIME_H
#define SDCOPT_DRIVER_LINKTIME_H

#include "driver/Job.h"
#include "runtime/Text.h"

namespace sdc::driver {

bool writesLtoIr(const Step &S);
/// Counts nvlink's runs with -dlto, unless the policy is none.
size_t linksToHarden(const Plan &Steps, const HardenOptions &Options);

/// What can be told before the link of the kernels that Stub registers. Each
/// has a variable that the runtime finds only if it was protected.
std::vector<KernelFacts> kernelsToBeLinked(llvm::StringRef Stub);

/// Defines those variables, in PTX.
std::string vouchFor(llvm::ArrayRef<KernelFacts> Kernels);

/// Does nvlink's step, with hardened code. Returns the exit status, and the job
/// records the outcome.
llvm::Expected<int> linkAndHarden(const Job &Work, Step Nvlink);

} // namespace sdc::driver

#endif
