// Symbolic links.
#ifndef SDCOPT_DRIVER_LINKS_H
#define SDCOPT_DRIVER_LINKS_H

#include "support/Error.h"

#include "llvm/Support/FileSystem.h"

namespace sdc::driver {

inline llvm::Error makeLink(const llvm::Twine &Target,
                            const llvm::Twine &Link) {
  if (const std::error_code Code = llvm::sys::fs::create_link(Target, Link))
    return fail(Link + ": cannot create the link: " + Code.message());
  return llvm::Error::success();
}

} // namespace sdc::driver

#endif
