// A result that follows the order of a block's threads would look like a fault.
#ifndef SDCOPT_PASSES_SCHEMES_REHEARSAL_RACES_H
#define SDCOPT_PASSES_SCHEMES_REHEARSAL_RACES_H

#include "llvm/IR/Function.h"

namespace sdc {

class Session;

/// Whether threads may store different values at one place in shared memory.
/// Under `--sdc-races=any`, also whether one may load while another stores.
bool mayRaceInBlock(llvm::Function &Kernel, Session &S);

} // namespace sdc

#endif
