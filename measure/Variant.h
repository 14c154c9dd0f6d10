// One way to build a benchmark.
#ifndef SDCOPT_MEASURE_VARIANT_H
#define SDCOPT_MEASURE_VARIANT_H

#include "passes/interface/Options.h"

#include <vector>

namespace sdc {

struct Variant {
  /// "nvcc"; "twice", which runs nvcc's build twice and compares; or a policy,
  /// followed by `@COVERAGE` and any `:FLAG=VALUE` of sdcopt's, or `:profile`.
  std::string Name = "nvcc";
  /// Empty unless sdcopt builds it.
  std::optional<HardenOptions> Hardening;
  /// For the compiler.
  std::vector<std::string> Flags;
  /// It is built with the program's stored profile.
  bool IsProfiled = false;

  static llvm::Expected<Variant> parse(llvm::StringRef Name, double Tolerance);

  bool takesFaults() const {
    return Hardening ? Hardening->Protect != Policy::None : Flags.empty();
  }
};

} // namespace sdc

#endif
