// What the versions of a kernel are called.
#ifndef SDCOPT_SUPPORT_VERSIONNAMES_H
#define SDCOPT_SUPPORT_VERSIONNAMES_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace sdc {

/// Twins is the one that has the kernel's own name.
enum class Version { Twins, Uncapped, Plain, Rehearsed };

inline constexpr Version FurtherVersions[] = {Version::Uncapped, Version::Plain,
                                              Version::Rehearsed};

/// In reports, and as values of SDC_VERSION.
inline constexpr llvm::StringRef VersionNames[] = {"twin", "uncapped", "plain",
                                                   "rehearsed"};

inline llvm::StringRef nameOf(Version Kind) {
  return VersionNames[static_cast<size_t>(Kind)];
}

/// A mangled name gains an ABI tag, so that tools show
/// `scale[abi:sdc_plain](float*)`. Any other ends in `_sdc_plain`.
std::string versionName(llvm::StringRef Name, Version Kind);

/// The inverse of versionName.
std::pair<std::string, Version> splitVersion(llvm::StringRef Name);

/// `scale` for `void math::scale<float>(float*)`, mangled.
std::string shortName(llvm::StringRef Name);

} // namespace sdc

#endif
