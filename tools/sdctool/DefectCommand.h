// The part of `inject` that is for `--fault defect`.
#ifndef SDCOPT_TOOLS_SDCTOOL_DEFECTCOMMAND_H
#define SDCOPT_TOOLS_SDCTOOL_DEFECTCOMMAND_H

#include "injector/DefectRuns.h"
#include "tools/sdctool/Commands.h"

namespace sdc {

void addDefectOptions(CLI::App &Inject, DefectPlan &Into);
/// Some options are for defects alone, and some for all other faults.
llvm::Error refuseMixedOptions(const CLI::App &Inject, const Settings &Asked);
llvm::Error injectDefects(const CLI::App &Inject, CampaignPlan Plan,
                          const DefectPlan &Wanted);

} // namespace sdc

#endif
