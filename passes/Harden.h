// The whole pipeline for one module: PTX in, hardened PTX out.
#ifndef SDCOPT_PASSES_HARDEN_H
#define SDCOPT_PASSES_HARDEN_H

#include "passes/interface/Build.h"
#include "passes/interface/Options.h"
#include "passes/interface/Report.h"
#include "runtime/Text.h"

#include <string>
#include <vector>

namespace sdc {

struct Hardened {
  std::string Ptx;
  std::vector<FunctionReport> Functions;
  /// For the caller to print: whatever must not happen in silence.
  std::vector<std::string> Warnings;
  /// Ptx with the kernels' further versions, for ptxas.
  std::string WithVersions;
  std::vector<KernelFacts> Kernels;
  /// What ptxas made of that, by architecture, where that can stand for the
  /// build's own run.
  struct Cubin {
    std::string Image, Messages;
  };
  std::map<std::string, Cubin> Cubins;
};

/// A module that is hardened already comes back unchanged, with a warning.
llvm::Expected<Hardened> harden(llvm::StringRef Ptx,
                                const HardenOptions &Options,
                                const BuildContext &Build);

/// Those of the pipeline. The last one completes the reports.
std::vector<llvm::StringRef> passNames();

/// A warning, if there are kernels and `--sdc-include` matches none of them.
std::optional<std::string>
warnOfUnmatchedInclude(const HardenOptions &Options,
                       llvm::ArrayRef<FunctionReport> Functions);

} // namespace sdc

#endif
