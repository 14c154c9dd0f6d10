// What a hardened module holds beside its own code: the device error handler
// and the variables that it shares with the host runtime.
#ifndef SDCOPT_PASSES_CHECKS_HANDLER_H
#define SDCOPT_PASSES_CHECKS_HANDLER_H

#include "passes/checks/HandlerText.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/IRBuilder.h"

#include <set>

namespace sdc {

class Session;

/// Gives a zero that ptxas cannot know, and that needs no variable.
inline constexpr llvm::StringLiteral ZeroWithoutMemory =
    "{ .reg .b32 %bytes; mov.u32 %bytes, %dynamic_smem_size; and.b32 $0, "
    "%bytes, 0xff000000; }";

struct HandlerOptions {
  std::string SourceName;
  /// What the module declares itself.
  const llvm::StringSet<> *Symbols = nullptr;
  /// The bytes of the module's constant bank that we may use.
  uint64_t ConstantRoom = 256;
  LastResort Ending = LastResort::Assert;
  /// Each test holds the handler's code, in place of a call.
  bool Inline = false;
  /// For the handler as a function that is compiled apart; 0 for no limit.
  unsigned Registers = 0;
};

/// For M, with the simplest form of handler that it has been found to need.
HandlerOptions handlerOptionsOf(const llvm::Module &M, const Session &S);
/// Makes M take a form that asks less of ptxas, which has named the handler, or
/// refused without a name. False if there is no such form.
bool simplifyHandler(llvm::Module &M, const Session &S, bool IsNamed,
                     bool Unnamed);

/// No form has helped, so the handler is not to blame, and takes the first
/// again.
void restoreHandler(llvm::Module &M);
bool isHandlerCleared(const llvm::Module &M);

/// Adds them to the module when they are first used.
class Handler {
public:
  Handler(llvm::Module &M, HandlerOptions Options)
      : M(M), Options(std::move(Options)) {}

  /// A zero that ptxas cannot know.
  llvm::Value *loadZero(llvm::IRBuilderBase &B);
  /// What a signature holds when no check has failed.
  llvm::Value *loadCleanSignature(llvm::IRBuilderBase &B);
  /// A double that ptxas reads from the constant bank, and cannot know. Null
  /// once there is no room for more.
  llvm::Value *loadDouble(llvm::IRBuilderBase &B, uint64_t Bits);
  /// Stores the text that names a kernel to the user, and gives its variable,
  /// whose name ends in a number unless Ending is given.
  std::string addName(llvm::StringRef Kernel, llvm::StringRef Ending = "");
  /// Reports a failed check at a source line, or 0 if that is unknown. The
  /// thread may then go on.
  void call(llvm::IRBuilderBase &B, llvm::StringRef NameVariable,
            unsigned Line = 0);

  /// Adds a kernel that holds handlerStatements(), and that only copies need.
  void addKernel(const std::string &Text);

  /// Whether F's checks stop it without a word where no runtime answers.
  bool isSilentIn(const llvm::Function &F) const;
  bool isInlineIn(const llvm::Function &F) const {
    return Options.Inline || isSilentIn(F);
  }

private:
  void addOnce(llvm::StringRef Where, const std::string &Text);

  llvm::Module &M;
  HandlerOptions Options;
  llvm::StringSet<> Added;
  unsigned Names = 0;
  std::set<uint64_t> Doubles;
};

} // namespace sdc

#endif
