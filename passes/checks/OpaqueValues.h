// Second values that ptxas cannot prove equal to the first. It deletes a plain
// `mov` copy, a repeated load and a repeated read of %tid, with their checks;
// tests/sass guards each trick here.
#ifndef SDCOPT_PASSES_CHECKS_OPAQUEVALUES_H
#define SDCOPT_PASSES_CHECKS_OPAQUEVALUES_H

#include "passes/checks/Handler.h"
#include "ptx/InstructionBuilder.h"

#include "llvm/ADT/StringMap.h"

namespace sdc {

/// The first place in Block after its phis and its leading `.pragma` or label.
llvm::BasicBlock::iterator firstFreePoint(llvm::BasicBlock &Block);

class OpaqueValues {
public:
  /// Naive makes plain copies instead, to show that the tests can fail.
  OpaqueValues(llvm::Function &F, Handler &Runtime, bool Naive);

  llvm::Value *copy(llvm::IRBuilderBase &B, llvm::Value *V);
  /// As copy(), but ptxas still knows the low bits, and so the alignment.
  llvm::Value *alignedCopy(llvm::IRBuilderBase &B, llvm::Value *V);
  /// A 32-bit literal, in a register of each lane.
  llvm::Value *inEachLane(llvm::StringRef Literal);
  llvm::Value *madeAtRunTime(llvm::IRBuilderBase &B, llvm::Value *Constant);
  /// From the constant bank while that has room, since a copy in registers
  /// would be moved out of its loop and spilled.
  llvm::Value *secondDouble(llvm::IRBuilderBase &B, llvm::Value *Plain,
                            uint64_t Bits);
  /// The address of Base, which is a value or else the variable Symbol.
  llvm::Value *address(llvm::IRBuilderBase &B, llvm::Value *Base,
                       llvm::StringRef Symbol, ptx::Space Space);
  /// Reads special registers, such as "%tid.x", at the function's entry.
  llvm::StringMap<llvm::Value *>
  readAgain(llvm::ArrayRef<std::string> Registers);

private:
  const bool Naive;
  Handler &Runtime;
  llvm::IRBuilder<> Entry;
  llvm::SmallDenseMap<unsigned, llvm::Value *> Zeros;
  llvm::StringMap<llvm::Value *> InLanes;
  /// %tid.x. The second read is best, since ptxas cannot choose to repeat it.
  llvm::Value *Varying = nullptr;
};

} // namespace sdc

#endif
