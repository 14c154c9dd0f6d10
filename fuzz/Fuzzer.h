// What the fuzzers share. Each defines fuzz().
#ifndef SDCOPT_FUZZ_FUZZER_H
#define SDCOPT_FUZZ_FUZZER_H

#include "support/Files.h"

namespace sdc {

/// An error is a proper answer to bad input. A crash, leak or hang is not.
llvm::Error fuzz(llvm::StringRef Input);

/// For the readers that take a path.
const ScratchFolder &scratch();

} // namespace sdc

#endif
