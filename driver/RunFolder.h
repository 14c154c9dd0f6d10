// The folder of a run that hardens what it compiles. All runs with the same
// tools and flags share one, which holds their stand-ins and their caches.
#ifndef SDCOPT_DRIVER_RUNFOLDER_H
#define SDCOPT_DRIVER_RUNFOLDER_H

#include "driver/PtxasCall.h"

#include <map>

namespace sdc::driver {

/// The stand-ins in the folder. The last makes `xla` a toolkit. Each has a link
/// to the ptxas that its compiler would have run, and so has Inductor.
inline constexpr char TritonStandIn[] = "triton-ptxas",
                      BlackwellStandIn[] = "triton-ptxas-blackwell",
                      XlaStandIn[] = "xla/bin/ptxas",
                      InductorStandIn[] = "inductor-ptxas";

struct RunFolder {
  /// Ptxases is by stand-in.
  static llvm::Expected<RunFolder>
  create(const PtxasSettings &Given,
         const std::map<std::string, std::string> &Ptxases);

  /// Changes with all that hardened code depends on.
  std::string key() const;
  std::string file(const llvm::Twine &Name) const {
    return (Path + "/" + Name).str();
  }
  /// Empty if that compiler was not found.
  std::string realPtxas(llvm::StringRef StandIn) const;
  llvm::Expected<PtxasSettings> settings() const;

  std::string Path;
};

} // namespace sdc::driver

#endif
