// The host runtime as source text, for the driver to paste.
#ifndef SDCOPT_RUNTIME_TEXT_H
#define SDCOPT_RUNTIME_TEXT_H

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sdc {

/// Eight bytes of a kernel's parameter, through which it reaches memory.
struct PointerParameter {
  unsigned Index = 0, Offset = 0;
  bool IsWritten = false;
};

struct RehearsalFacts {
  /// Of the rehearsed version; empty if there is none.
  std::string Name;
  unsigned Parameters = 0;
  /// It reads nothing that it may write.
  bool KeepsInputs = false;
  /// Those that it writes through must lie apart from the rest.
  std::vector<PointerParameter> Pointers;
};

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
  RehearsalFacts Rehearsal;
};

/// C++ to follow Unit, a translation unit that nvcc has preprocessed.
std::string hostRuntimeText(std::string_view Unit,
                            std::vector<KernelFacts> Kernels,
                            std::optional<double> RunBudget);

} // namespace sdc

#endif
