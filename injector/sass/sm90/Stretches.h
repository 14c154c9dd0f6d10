// Straight code in which one test can tell that no instruction takes the fault.
#ifndef SDCOPT_INJECTOR_SASS_SM90_STRETCHES_H
#define SDCOPT_INJECTOR_SASS_SM90_STRETCHES_H

#include "injector/sass/Effects.h"

namespace sdc::sass::sm90 {

/// For each instruction, the length of the stretch that it begins, or 0. No
/// relative branch leads into one, and each instruction writes a register or
/// accesses memory.
std::vector<unsigned> stretchesOf(const Listing &Instructions,
                                  llvm::ArrayRef<Effects> AllEffects);

} // namespace sdc::sass::sm90

#endif
