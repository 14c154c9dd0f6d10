// One register for each thread, into which every difference between a value and
// its twin is folded. Testing it once, on the way out, is cheaper than a branch
// at each check.
#ifndef SDCOPT_PASSES_SIGNATURE_H
#define SDCOPT_PASSES_SIGNATURE_H

#include "passes/Handler.h"

namespace sdc {

class Signature {
public:
  Signature(llvm::Function &F, Handler &Runtime, llvm::StringRef KernelName);

  /// IsDouble lets two NaNs pass as equal.
  void compare(llvm::IRBuilderBase &B, llvm::Value *Primary, llvm::Value *Twin,
               bool IsDouble);
  /// Checks, on the edge to one of Branch's successors, that Twin agrees.
  void compareOnEdge(llvm::BranchInst &Branch, unsigned Successor,
                     llvm::Value *Twin);
  /// Tests it before each return and before each of Exits. Nothing may follow.
  void finish(llvm::ArrayRef<llvm::Instruction *> Exits);

private:
  void fold(llvm::IRBuilderBase &B, const llvm::Twine &Text,
            llvm::ArrayRef<llvm::Value *> Operands);
  void testBefore(llvm::Instruction &Exit);

  llvm::Function &F;
  Handler &Runtime;
  std::string NameVariable;
  llvm::AllocaInst *Slot;
};

} // namespace sdc

#endif
