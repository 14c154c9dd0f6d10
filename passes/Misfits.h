// Finds the limits that nvcc's build met and the hardened module does not.
#ifndef SDCOPT_PASSES_MISFITS_H
#define SDCOPT_PASSES_MISFITS_H

#include "passes/Trials.h"

#include <map>

namespace sdc {

struct Demands {
  /// The most registers that each of these functions may use.
  llvm::StringMap<unsigned> Registers;
  /// Functions that may call themselves. The stack's size is the program's
  /// choice, so their frames must not grow.
  std::vector<llvm::StringRef> Recursive;
};

/// Why each function does not fit, by its name. Under an empty name stands a
/// refusal that names none.
using Misfits = std::map<std::string, std::string>;

llvm::Expected<Misfits> findMisfits(const ptx::Module &Source,
                                    const std::string &Hardened,
                                    const PlainBuild &Plain,
                                    const Demands &Asked, Trials &Ptxas);

/// Those of Kernels that ptxas refuses on their own; all, if none.
llvm::Expected<std::vector<llvm::StringRef>>
refusedKernels(const std::string &Hardened,
               llvm::ArrayRef<llvm::StringRef> Kernels, Trials &Ptxas);

} // namespace sdc

#endif
