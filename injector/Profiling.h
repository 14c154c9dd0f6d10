// Profiles an unmodified program, by replaying each launch once with counters.
#ifndef SDCOPT_INJECTOR_PROFILING_H
#define SDCOPT_INJECTOR_PROFILING_H

#include "injector/Campaign.h"
#include "passes/interface/Profile.h"

namespace sdc {

llvm::Expected<Profile> runProfiled(CampaignPlan Plan);

} // namespace sdc

#endif
