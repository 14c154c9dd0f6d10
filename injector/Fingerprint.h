// The name by which campaigns know a module.
#ifndef SDCOPT_INJECTOR_FINGERPRINT_H
#define SDCOPT_INJECTOR_FINGERPRINT_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace sdc {

/// A short name for the contents of a cubin, or of PTX.
inline std::string fingerprint(llvm::StringRef Image) {
  return llvm::utohexstr(llvm::xxh3_64bits(Image), /*LowerCase=*/true, 16);
}

} // namespace sdc

#endif
