#include "fuzz/Fuzzer.h"

const sdc::ScratchFolder &sdc::scratch() {
  static const ScratchFolder Folder = llvm::cantFail(ScratchFolder::create());
  return Folder;
}

// libFuzzer and the sanitizers choose these names.
// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier)
extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  llvm::consumeError(sdc::fuzz({Data, Size}));
  return 0;
}

// LLVM's headers poison memory that its own, uninstrumented, code hands out.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0";
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
