// The kernel that follows a rehearsal in its stream, and judges each block.
#ifndef SDCOPT_PASSES_SCHEMES_REHEARSAL_COMPARING_H
#define SDCOPT_PASSES_SCHEMES_REHEARSAL_COMPARING_H

#include "passes/checks/Handler.h"

namespace sdc {

/// Once for each module.
void addComparingKernel(Handler &Runtime);

} // namespace sdc

#endif
