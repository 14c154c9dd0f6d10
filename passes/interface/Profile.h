// What `sdctool profile` measured, in place of static estimates.
// docs/formats.md has the JSON.
#ifndef SDCOPT_PASSES_INTERFACE_PROFILE_H
#define SDCOPT_PASSES_INTERFACE_PROFILE_H

#include "ptx/Parser.h"
#include "support/Error.h"

#include <map>
#include <optional>

namespace llvm {
class Module;
} // namespace llvm

namespace sdc {

class Session;

struct InstructionProfile {
  /// Over all threads and launches.
  uint64_t Executions = 0;
  /// The mean log2 of its results that are not zero.
  std::optional<double> Magnitude;
  /// For a predicate.
  std::optional<double> TrueShare;
};

struct FunctionProfile {
  std::string Name;
  /// By Site::Index. Empty if it never ran.
  std::map<unsigned, InstructionProfile> Instructions;
};

struct Profile {
  std::vector<std::string> Command;
  /// By codeOf().
  std::map<std::string, FunctionProfile> Functions;

  static llvm::Expected<Profile> load(llvm::StringRef Path);
  std::string format() const;
};

/// Leaves the measurements in Lifted, for the analyses. Fails if Source has a
/// function that the profiled program lacked.
llvm::Error applyProfile(llvm::StringRef Path, const ptx::Module &Source,
                         llvm::Module &Lifted);

/// The same as a pass.
llvm::Error applyProfile(llvm::Module &M, Session &S);

/// Identifies a function by its name and instructions, whatever the line
/// information and the folder that it was compiled in.
std::string codeOf(const ptx::Function &F);

} // namespace sdc

#endif
