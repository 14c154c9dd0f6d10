// Lets hand-written PTX use the names of runtime/Score.h.
#ifndef SDCOPT_PASSES_SCHEMES_REHEARSAL_CUETEXT_H
#define SDCOPT_PASSES_SCHEMES_REHEARSAL_CUETEXT_H

#include "llvm/ADT/Twine.h"

namespace sdc {

/// Of the kernel parameter.
std::string cueDeclaration();

/// Spells out each `cue.Field`, and each of that header's constants.
std::string withCue(const llvm::Twine &Ptx);

} // namespace sdc

#endif
