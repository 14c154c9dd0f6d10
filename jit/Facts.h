// What a module that was hardened at run time says of itself. It travels in a
// variable, and so through any link and any library's cache.
#ifndef SDCOPT_JIT_FACTS_H
#define SDCOPT_JIT_FACTS_H

#include "runtime/Text.h"

namespace sdc::jit {

struct ModuleFacts {
  /// No module with other code has a variable of this name.
  std::string Variable;
  std::vector<KernelFacts> Kernels;
  /// Told when the module is loaded, since compilers hide what ptxas prints.
  std::vector<std::string> Warnings;
  /// Why it was left plain; empty if it was not.
  std::string Declined;
  /// Negative for none.
  double RunBudget = -1;
};

/// The variable's bytes.
std::string formatFacts(const ModuleFacts &Facts);

/// One for each unit of the cubin, but those of an unknown version.
std::vector<ModuleFacts> findFacts(std::string_view Cubin);

} // namespace sdc::jit

#endif
