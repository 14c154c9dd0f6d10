// Runs of ptxas on the hardened module.
#ifndef SDCOPT_PASSES_BASELINE_TRIALS_H
#define SDCOPT_PASSES_BASELINE_TRIALS_H

#include "passes/baseline/PlainBuild.h"
#include "ptx/Emitter.h"

namespace sdc {

/// Keeps the last runs, since a module is often asked about twice.
class Trials {
public:
  explicit Trials(const PlainBuild &Plain) : Plain(Plain) {}

  /// One for each of the build's architectures, with MoreFlags after the
  /// user's.
  llvm::Expected<llvm::ArrayRef<ptx::Trial>>
  of(const std::string &Text, llvm::ArrayRef<std::string> MoreFlags = {});
  /// The same for only these kernels.
  llvm::Expected<llvm::ArrayRef<ptx::Trial>>
  ofKernels(const std::string &Text, llvm::ArrayRef<llvm::StringRef> Kernels);
  /// Empty unless the last runs were of all of Text.
  llvm::ArrayRef<ptx::Trial> lastOf(const std::string &Text) const {
    return Text == LastText && LastFlags.empty() ? llvm::ArrayRef(Last)
                                                 : llvm::ArrayRef<ptx::Trial>();
  }

private:
  const PlainBuild &Plain;
  std::string LastText;
  std::vector<std::string> LastFlags;
  std::vector<ptx::Trial> Last;
};

inline bool allAccepted(llvm::ArrayRef<ptx::Trial> Runs) {
  return llvm::none_of(Runs,
                       [](const ptx::Trial &Run) { return Run.Image.empty(); });
}

} // namespace sdc

#endif
