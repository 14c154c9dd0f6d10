// Symbolic links.
#ifndef SDCOPT_DRIVER_LINKS_H
#define SDCOPT_DRIVER_LINKS_H

#include "support/Error.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

namespace sdc::driver {

inline llvm::Error makeLink(const llvm::Twine &Target,
                            const llvm::Twine &Link) {
  if (const std::error_code Code = llvm::sys::fs::create_link(Target, Link))
    return fail(Link + ": cannot create the link: " + Code.message());
  return llvm::Error::success();
}

/// Where to write, so that a link such as /dev/stdout is not itself replaced.
inline std::string followLinks(const std::string &Path) {
  llvm::SmallString<128> Real;
  const bool Leads = llvm::sys::fs::is_symlink_file(Path) &&
                     !llvm::sys::fs::real_path(Path, Real);
  return Leads ? Real.str().str() : Path;
}

} // namespace sdc::driver

#endif
