// What surrounds the hardening of one module.
#ifndef SDCOPT_PASSES_INTERFACE_BUILD_H
#define SDCOPT_PASSES_INTERFACE_BUILD_H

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
  /// Empty for the toolkit's.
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

} // namespace sdc

#endif
