// The settings that `sdcopt --sdc-NAME` and `sdctool harden --NAME` share.
#ifndef SDCOPT_PASSES_INTERFACE_OPTIONS_H
#define SDCOPT_PASSES_INTERFACE_OPTIONS_H

#include "support/Error.h"

#include "llvm/ADT/ArrayRef.h"

#include <optional>
#include <string>
#include <vector>

namespace sdc {

enum class Policy { None, Severe, Sdc, Full };

inline constexpr llvm::StringRef PolicyNames[] = {"none", "severe", "sdc",
                                                  "full"};

inline llvm::StringRef nameOf(Policy P) {
  return PolicyNames[static_cast<size_t>(P)];
}

inline bool usesModel(Policy P) {
  return P == Policy::Sdc || P == Policy::Severe;
}

/// Above this relative error, an SDC is severe unless the user says otherwise.
inline constexpr double UsualTolerance = 0.01;

struct HardenOptions {
  Policy Protect = Policy::Sdc;
  double Tolerance = UsualTolerance;
  /// The predicted coverage to reach, in place of the policy's own.
  std::optional<double> Coverage;
  /// The predicted time ratio to stay within, in place of a coverage.
  std::optional<double> Budget;
  /// Empty for static estimates.
  std::string ProfilePath;
  /// Empty for the built-in model.
  std::string ModelPath;
  /// Regular expressions over demangled kernel names; empty if not given.
  std::string Include, Exclude;
  bool AnyLoadMayRace = false;
  /// Test the signature before a value leaves the thread, not only at its exit.
  bool CheckBeforeStores = false;
  /// Less protection than was asked for is an error.
  bool Strict = false;
  /// Give the host runtime no plain or uncapped versions to choose from.
  bool OneVersion = false;
  /// Give it rehearsed ones too.
  bool Rehearses = true;
  /// The default for SDC_BUDGET, as a share of kernel time.
  std::optional<double> RunBudget;
  /// Copies that ptxas sees through, to show that tests on the SASS can fail.
  bool NaiveCopies = false;
  /// The passes after which the IR is printed, on standard error.
  std::vector<std::string> PrintAfter;
  /// Where the caller writes the report; empty for nowhere.
  std::string ReportPath;
};

/// Fails if the options contradict each other, or name a file that is unusable.
llvm::Error validate(const HardenOptions &Options);

struct HardenFlag {
  /// Without "--" or "--sdc-".
  llvm::StringRef Name;
  /// Empty for a flag that takes no value.
  llvm::StringRef Placeholder;
  llvm::StringRef Help;
  /// Stores Value. The error says what is wrong with it, without the flag.
  llvm::Error (*Apply)(HardenOptions &Options, llvm::StringRef Value);
};

llvm::ArrayRef<HardenFlag> hardenFlags();

} // namespace sdc

#endif
