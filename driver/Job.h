// One command's private folder: how sdcopt tells its hooks, which nvcc starts,
// what to do, and how they answer.
#ifndef SDCOPT_DRIVER_JOB_H
#define SDCOPT_DRIVER_JOB_H

#include "driver/Plan.h"
#include "passes/interface/Options.h"
#include "passes/interface/Report.h"

#include <optional>

namespace sdc::driver {

/// The environment variable that gives hooks the folder.
inline constexpr char JobVariable[] = "SDCOPT_JOB";

/// What became of one PTX module.
struct Outcome {
  std::string Source, Target;
  /// Empty on success.
  std::string Error;
  std::vector<FunctionReport> Functions;
  std::vector<std::string> Warnings;
};

struct Job {
  static llvm::Expected<Job> create(const std::string &Folder,
                                    llvm::ArrayRef<std::string> OwnFlags,
                                    llvm::StringRef DryRun);
  static llvm::Expected<Job> open(const std::string &Folder);

  std::string Folder;
  HardenOptions Options;
  Plan Steps;

  /// Where the hardened copy of a .ptx input lies; nothing for other files.
  std::optional<std::string> copyOf(llvm::StringRef Input) const;

  /// Where the cubin lies, if hardening has assembled Ptx in this way already.
  /// What ptxas said has ".txt" added.
  std::string cubinOf(llvm::StringRef Ptx, const Assembly &How) const;

  /// Where Ptx lies with its kernels' further versions, if they have any.
  std::string versionsOf(llvm::StringRef Ptx) const;

  /// Several hooks may call this at once.
  llvm::Error record(const Outcome &Done) const;
  /// By source and target, in whatever order they ended.
  llvm::Expected<std::vector<Outcome>> outcomes() const;
};

} // namespace sdc::driver

#endif
