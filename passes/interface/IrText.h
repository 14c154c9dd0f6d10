// Between PTX and LLVM's text format, for passes that run under `opt`.
#ifndef SDCOPT_PASSES_INTERFACE_IRTEXT_H
#define SDCOPT_PASSES_INTERFACE_IRTEXT_H

#include "support/Error.h"

namespace sdc {

/// The module as the passes see it. It carries the PTX that it came from.
llvm::Expected<std::string> liftToText(llvm::StringRef Ptx,
                                       llvm::StringRef File);

/// Takes such IR, as text or bitcode.
llvm::Expected<std::string> emitFromText(llvm::StringRef Ir,
                                         llvm::StringRef File);

} // namespace sdc

#endif
