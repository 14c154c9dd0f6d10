// The driver's launch calls, as CUPTI shows them.
#ifndef SDCOPT_INJECTOR_AGENT_LAUNCHES_H
#define SDCOPT_INJECTOR_AGENT_LAUNCHES_H

#include "injector/agent/Program.h"

#include <cupti.h>

namespace sdc::agent {

template <typename Parameters>
const Parameters &as(const CUpti_CallbackData &Data) {
  return *static_cast<const Parameters *>(Data.functionParams);
}

/// Nothing if the call is not a launch.
std::optional<Launch> decodeLaunch(CUpti_CallbackId Id,
                                   const CUpti_CallbackData &Data);

/// Sets Function from a handle of either kind, and all that follows from it and
/// from Entry.
void identify(Launch &Call, CUfunction Handle);
void takeAttribute(Launch &Call, const CUlaunchAttribute &Given);

/// Rewrites the call's parameters. CUPTI does not promise that the driver reads
/// them again, so the caller must make sure that it did.
void replaceLaunch(CUpti_CallbackId Id, const CUpti_CallbackData &Data,
                   const Launch &Other);

} // namespace sdc::agent

#endif
