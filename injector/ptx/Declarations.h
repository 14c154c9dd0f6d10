// What the fault pass needs to know of a module's variables and source lines.
#ifndef SDCOPT_INJECTOR_PTX_DECLARATIONS_H
#define SDCOPT_INJECTOR_PTX_DECLARATIONS_H

#include "injector/Records.h"
#include "injector/ptx/Snippets.h"
#include "ptx/SourceLines.h"

namespace sdc::planting {

/// The module's own variables in Space, which is ".global" or ".const".
std::vector<std::string> variablesIn(const ptx::Module &Source,
                                     llvm::StringRef Space);

/// The function's first `.local` array, which is nvcc's only one.
Extent localArrayOf(const ptx::Function &F);
Extent parametersOf(const ptx::Function &Kernel);

/// Each instruction's text and lines, by Site::Index.
std::vector<PtxModule::Site> describeInstructions(const ptx::SourceLines &Lines,
                                                  const ptx::Function &F);

} // namespace sdc::planting

#endif
