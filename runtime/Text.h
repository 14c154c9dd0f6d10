// The host runtime as source text, for the driver to paste.
#ifndef SDCOPT_RUNTIME_TEXT_H
#define SDCOPT_RUNTIME_TEXT_H

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sdc {

/// What the runtime is told of one kernel.
struct KernelFacts {
  std::string Name, Demangled;
  /// The names of its further versions; empty for one that it lacks.
  std::string Uncapped, Plain;
  /// Predicted: the time that protection adds, as a share; and the SDCs that it
  /// removes for each fault, or 0 without a model.
  double Added = 0, Removed = 0;
  bool IsProtected = false, WaitsForBlocks = false;
  /// Even its plain version may call functions that are protected.
  bool CallsFixedCode = false;
};

/// C++ to follow Unit, a translation unit that nvcc has preprocessed.
std::string hostRuntimeText(std::string_view Unit,
                            std::vector<KernelFacts> Kernels,
                            std::optional<double> RunBudget);

} // namespace sdc

#endif
