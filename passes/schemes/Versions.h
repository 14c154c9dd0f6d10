// A module may hold several versions of a kernel. Each is an entry of its own,
// with its own copies of the functions that it calls; variables stay single.
#ifndef SDCOPT_PASSES_SCHEMES_VERSIONS_H
#define SDCOPT_PASSES_SCHEMES_VERSIONS_H

#include "llvm/IR/Module.h"

#include <string>

namespace sdc {

/// What the version of Name is called. A mangled name gains an ABI tag, so that
/// tools show `scale[abi:TAG](float*)`.
std::string versionName(llvm::StringRef Name, llvm::StringRef Tag);

/// Copies each of Functions as it is now. The copies call each other in place
/// of the originals.
llvm::SmallVector<llvm::Function *>
addVersions(llvm::ArrayRef<llvm::Function *> Functions, llvm::StringRef Tag);

} // namespace sdc

#endif
