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
  /// What IsRead must lie apart from what IsWritten, and what IsUpdated from
  /// all else that is. What IsFolded need not.
  enum Use : char {
    IsRead = 'r',
    IsUpdated = 'u',
    IsFolded = 'f',
    IsWritten = 'w',
    IsNull = 'n'
  } How = IsRead;

  bool operator==(const PointerParameter &) const = default;
};

struct RehearsalFacts {
  /// Of the rehearsed version; empty if there is none.
  std::string Name;
  /// The variable that names the kernel in a report. Without a Name, one that
  /// the module has only if the kernel is protected: its link decides that.
  std::string Variable;
  unsigned Parameters = 0;
  /// The CueFlags that it allows.
  int Flags = 0;
  std::vector<PointerParameter> Pointers;

  std::string spellPointers() const {
    std::string Text;
    for (const PointerParameter &P : Pointers)
      Text += static_cast<char>(P.How) + std::to_string(P.Index) + "+" +
              std::to_string(P.Offset);
    return Text;
  }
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
  /// Its twins leave out the main work, as with `wgmma`.
  bool NeedsRehearsal = false;
  RehearsalFacts Rehearsal;
};

/// C++ to follow Unit, a translation unit that nvcc has preprocessed.
std::string hostRuntimeText(std::string_view Unit,
                            std::vector<KernelFacts> Kernels,
                            std::optional<double> RunBudget);

} // namespace sdc

#endif
