// The whole pipeline for one module: PTX in, hardened PTX out.
#ifndef SDCOPT_PASSES_HARDEN_H
#define SDCOPT_PASSES_HARDEN_H

#include "passes/Options.h"
#include "passes/Report.h"

#include <string>
#include <vector>

namespace sdc {

/// How the build will assemble the module. Rounding and register limits are
/// read from a plain run of the same ptxas with the same flags.
struct BuildContext {
  /// The name of the PTX in error messages.
  std::string PtxName;
  /// The source file named in reports and by the error handler.
  std::string SourceName;
  std::string Ptxas;
  /// Real architectures, such as "sm_90". Empty for the module's own .target.
  std::vector<std::string> Architectures;
  /// Every other flag that ptxas will get, except its input and -o.
  std::vector<std::string> PtxasFlags;
  /// The PTX ships too, so a later GPU may run it.
  bool ShipsPtx = false;
  /// The host runtime will be linked in.
  bool HasRuntime = false;
};

struct Hardened {
  std::string Ptx;
  std::vector<FunctionReport> Functions;
  /// For the caller to print: whatever must not happen in silence.
  std::vector<std::string> Warnings;
  /// What ptxas made of Ptx, by architecture, where that can stand for the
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

/// A warning, if there are kernels and `--sdc-include` matches none of them.
std::optional<std::string>
warnOfUnmatchedInclude(const HardenOptions &Options,
                       llvm::ArrayRef<FunctionReport> Functions);

/// Fails if the options contradict each other or their model cannot be used.
llvm::Error validate(const HardenOptions &Options);

} // namespace sdc

#endif
