// What the fuzzers share. Each includes this once, and defines fuzz().
#ifndef SDCOPT_FUZZ_FUZZER_H
#define SDCOPT_FUZZ_FUZZER_H

#include "support/Files.h"

namespace sdc {

/// An error is a proper answer to bad input. A crash, leak or hang is not.
llvm::Error fuzz(llvm::StringRef Input);

/// For the readers that take a path.
inline const ScratchFolder &scratch() {
  static const ScratchFolder Folder = llvm::cantFail(ScratchFolder::create());
  return Folder;
}

} // namespace sdc

extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  llvm::consumeError(sdc::fuzz({Data, Size}));
  return 0;
}

// LLVM's headers poison memory that its own, uninstrumented, code hands out.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0";
}

#endif
