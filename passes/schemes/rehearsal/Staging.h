// Rewrites a kernel so that it can run dry, and leaves a Score for each block.
#ifndef SDCOPT_PASSES_SCHEMES_REHEARSAL_STAGING_H
#define SDCOPT_PASSES_SCHEMES_REHEARSAL_STAGING_H

#include "passes/schemes/rehearsal/Script.h"

namespace sdc {

void stage(llvm::Function &Kernel, const Script &Plot, Session &S);

} // namespace sdc

#endif
