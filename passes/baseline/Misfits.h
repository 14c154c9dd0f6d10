// Finds the limits that nvcc's build met and the hardened module does not.
#ifndef SDCOPT_PASSES_BASELINE_MISFITS_H
#define SDCOPT_PASSES_BASELINE_MISFITS_H

#include "passes/baseline/Trials.h"

#include <map>

namespace sdc {

class Session;

/// Why each function does not fit, by its name. Under an empty name stands a
/// refusal that names none.
using Misfits = std::map<std::string, std::string>;

llvm::Expected<Misfits> findMisfits(llvm::Module &M, Session &S);

/// Those of Kernels that ptxas refuses on their own; all, if none.
llvm::Expected<std::vector<llvm::StringRef>>
refusedKernels(const std::string &Hardened,
               llvm::ArrayRef<llvm::StringRef> Kernels, Trials &Ptxas);

} // namespace sdc

#endif
