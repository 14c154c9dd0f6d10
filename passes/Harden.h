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
};

struct Hardened {
  std::string Ptx;
  std::vector<FunctionReport> Functions;
  /// For the caller to print: whatever must not happen in silence.
  std::vector<std::string> Warnings;
};

/// A module that is hardened already comes back unchanged, with a warning.
llvm::Expected<Hardened> harden(llvm::StringRef Ptx,
                                const HardenOptions &Options,
                                const BuildContext &Build);

/// Fails if the options contradict each other or their model cannot be used.
llvm::Error validate(const HardenOptions &Options);

} // namespace sdc

#endif
