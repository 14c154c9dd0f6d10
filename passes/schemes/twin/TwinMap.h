#ifndef SDCOPT_PASSES_SCHEMES_TWIN_TWINMAP_H
#define SDCOPT_PASSES_SCHEMES_TWIN_TWINMAP_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Value.h"

namespace sdc {

/// From a value to its twin.
using TwinMap = llvm::DenseMap<llvm::Value *, llvm::Value *>;

} // namespace sdc

#endif
