// What a finished object, library or program really holds.
#ifndef SDCOPT_DRIVER_AUDIT_H
#define SDCOPT_DRIVER_AUDIT_H

#include "support/Error.h"

#include <string>
#include <vector>

namespace sdc::driver {

enum class Verdict {
  Hardened,
  Empty,
  Exempt,
  Excluded,
  NoPolicy,
  Unprotected,
  /// Hardened itself, but linked to a device function that is not.
  Partial,
  /// sdcopt never saw this code.
  Plain
};

inline constexpr llvm::StringRef VerdictNames[] = {
    "hardened", "empty",       "exempt",  "excluded",
    "none",     "unprotected", "partial", "plain"};

/// One kernel in one cubin or PTX module.
struct AuditedKernel {
  std::string Name;
  /// "sm_90" for machine code, "compute_90" for PTX.
  std::string Code;
  Verdict Found = Verdict::Plain;
  /// Empty for plain code.
  std::string Policy;
  /// What makes it partial.
  std::string PlainCallee;
  /// The object that holds it, in an archive.
  std::string Member;
  /// Those that it has beside the one under its own name.
  std::vector<std::string> Versions;
};

/// Image is a cubin or PTX, and File its name in errors.
llvm::Expected<std::vector<AuditedKernel>> auditImage(llvm::StringRef Image,
                                                      llvm::StringRef File);

/// Also takes whatever cuobjdump can extract device code from.
llvm::Expected<std::vector<AuditedKernel>> auditFile(const std::string &Path);

} // namespace sdc::driver

#endif
