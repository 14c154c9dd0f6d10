// One register for each thread, into which every difference between a value and
// its twin is folded. Testing it once, on the way out, is cheaper than a branch
// at each check.
#ifndef SDCOPT_PASSES_CHECKS_SIGNATURE_H
#define SDCOPT_PASSES_CHECKS_SIGNATURE_H

#include "passes/checks/Handler.h"

namespace sdc {

class Signature {
public:
  Signature(llvm::Function &F, Handler &Runtime, llvm::StringRef KernelName);

  /// IsDouble lets two NaNs pass as equal.
  void compare(llvm::IRBuilderBase &B, llvm::Value *Primary, llvm::Value *Twin,
               bool IsDouble);
  /// As compare() of doubles, and gives the value to go on with. Of two NaNs,
  /// that has only the payload bits that both have, which mends one that a
  /// fault has set.
  llvm::Value *compareAndMend(llvm::IRBuilderBase &B, llvm::Value *Primary,
                              llvm::Value *Twin);
  /// Of two 64-bit values. ptxas then drops the upper half of Twin's chain.
  void compareLowerWords(llvm::IRBuilderBase &B, llvm::Value *Primary,
                         llvm::Value *Twin);
  void require(llvm::IRBuilderBase &B, llvm::Value *Predicate, bool Wanted);

  struct Test {
    llvm::Instruction *Before;
    /// The source line to report; 0 for none.
    unsigned Line = 0;
  };
  /// Adds these tests, and one before each return. Nothing may follow.
  void finish(llvm::ArrayRef<Test> Tests);

private:
  void fold(llvm::IRBuilderBase &B, const llvm::Twine &Text,
            llvm::ArrayRef<llvm::Value *> Operands);
  void addTest(const Test &Where);

  llvm::Function &F;
  Handler &Runtime;
  std::string NameVariable;
  llvm::AllocaInst *Slot;
};

/// Gives each path into a block that only returns a return of its own. With one
/// ending for all, ptxas would hold early leavers back there, while the rest of
/// their warp waits at a barrier for them to have left.
void separateReturns(llvm::Function &F);

} // namespace sdc

#endif
