// What a hardened module holds beside its own code: the device error handler
// and the variables that it shares with the host runtime.
#ifndef SDCOPT_PASSES_HANDLER_H
#define SDCOPT_PASSES_HANDLER_H

#include "llvm/IR/IRBuilder.h"

#include <set>

namespace sdc {

struct HandlerOptions {
  std::string SourceName;
  /// The module has its own declaration of `__assertfail`.
  bool DeclaresAssert = false;
  /// The bytes of the module's constant bank that we may use.
  uint64_t ConstantRoom = 256;
};

/// Adds them to the module when they are first used.
class Handler {
public:
  Handler(llvm::Module &M, HandlerOptions Options)
      : M(M), Options(std::move(Options)) {}

  /// A zero that ptxas cannot know.
  llvm::Value *loadZero(llvm::IRBuilderBase &B) { return loadWord(B, 0); }
  /// What a signature holds when no check has failed.
  llvm::Value *loadCleanSignature(llvm::IRBuilderBase &B) {
    return loadWord(B, 1);
  }
  /// A double that ptxas reads from the constant bank, and cannot know. Null
  /// once there is no room for more.
  llvm::Value *loadDouble(llvm::IRBuilderBase &B, uint64_t Bits);
  /// Stores the text that names a kernel to the user, and gives its variable.
  std::string addName(llvm::StringRef Kernel);
  /// Reports a failed check at a source line, or 0 if that is unknown. The call
  /// may return.
  static void call(llvm::IRBuilderBase &B, llvm::StringRef NameVariable,
                   unsigned Line = 0);

private:
  llvm::Value *loadWord(llvm::IRBuilderBase &B, unsigned Index);

  llvm::Module &M;
  HandlerOptions Options;
  bool Defined = false;
  unsigned Names = 0;
  std::set<uint64_t> Doubles;
};

} // namespace sdc

#endif
