// Takes the PTX out of a program, and builds copies of it that can take faults.
#ifndef SDCOPT_INJECTOR_PTX_MODULES_H
#define SDCOPT_INJECTOR_PTX_MODULES_H

#include "injector/Campaign.h"
#include "injector/Records.h"

namespace sdc {

struct DumpedPtx {
  std::string Executable;
  std::vector<std::string> Modules;
};

/// That of the plan's program. For a profile, it refuses a hardened one.
llvm::Expected<DumpedPtx> dumpPtx(const CampaignPlan &Plan);

/// Writes each module that Architecture can run into Folder, the newest first.
/// If the kernels that are Launched are known, no others can run.
llvm::Expected<std::vector<PtxModule>>
preparePtxModules(const DumpedPtx &Dumped, const std::string &Architecture,
                  const CampaignPlan &Plan, const std::string &Folder,
                  const LaunchCounts &Launched = {});

} // namespace sdc

#endif
