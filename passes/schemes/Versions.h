// A module may hold several versions of a kernel, among which the host runtime
// chooses. Each is an entry of its own, with its own copies of the functions
// that it calls; variables stay single.
#ifndef SDCOPT_PASSES_SCHEMES_VERSIONS_H
#define SDCOPT_PASSES_SCHEMES_VERSIONS_H

#include "runtime/Text.h"
#include "support/Error.h"
#include "support/VersionNames.h"

#include "llvm/IR/Module.h"

namespace sdc {

class Session;

/// Copies each of Functions as it is now. The copies call each other in place
/// of the originals.
llvm::SmallVector<llvm::Function *>
addVersions(llvm::ArrayRef<llvm::Function *> Functions, Version Kind);

bool isCopy(const llvm::Function &F);

/// What must be copied to give each of Kernels a further version, if it can
/// have one.
llvm::SmallVector<llvm::Function *>
functionsToCopy(llvm::ArrayRef<llvm::Function *> Kernels, llvm::Module &M,
                Session &S);

/// Gives each kernel that is going to be protected a version that is not.
llvm::Error addPlainVersions(llvm::Module &M, Session &S);

/// What the host runtime must know of each kernel.
std::vector<KernelFacts> describeKernels(llvm::Module &M, const Session &S);

} // namespace sdc

#endif
