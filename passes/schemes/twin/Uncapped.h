// A kernel's cap on registers keeps room for the largest block that nvcc's
// build allows. Most launches are smaller, and need not pay for that in spills.
#ifndef SDCOPT_PASSES_SCHEMES_TWIN_UNCAPPED_H
#define SDCOPT_PASSES_SCHEMES_TWIN_UNCAPPED_H

#include "support/Error.h"

#include "llvm/IR/Module.h"

namespace sdc {

class Session;

/// Gives each kernel that spills under its cap a version that has none.
llvm::Error addUncappedVersions(llvm::Module &M, Session &S);

} // namespace sdc

#endif
