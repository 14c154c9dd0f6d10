// Folds what a thread reads and writes into its signatures.
#ifndef SDCOPT_PASSES_SCHEMES_REHEARSAL_FOLDING_H
#define SDCOPT_PASSES_SCHEMES_REHEARSAL_FOLDING_H

#include "ptx/InstructionBuilder.h"

#include <random>

namespace sdc {

/// PTX that puts Operand into %word, and of 64 bits the rest into %upper.
std::string takingApart(const llvm::Type *Kind, llvm::StringRef Operand);

class Folder {
public:
  struct Fold {
    llvm::AllocaInst *Signature;
    llvm::SmallVector<ptx::Operand> Operands;
    /// Null for always.
    llvm::Value *Condition = nullptr;
    /// It counts only in a launch whose pointers overlap.
    bool IfOverlapping = false;
  };

  /// MayCarry tells that the kernel has no use of its own for the carry flag.
  Folder(llvm::IRBuilder<> &B, bool MayCarry) : B(B), MayCarry(MayCarry) {}

  /// Asks for a fold where B stands.
  void request(Fold Wanted);
  /// Writes all of them. The signatures are complete at each of Exits, and at
  /// the end of each block.
  void finish(llvm::Function &F,
              const llvm::DenseSet<const llvm::Instruction *> &Exits);

private:
  void mix(const Fold &Wanted);
  void mixTogether(llvm::ArrayRef<llvm::Instruction *> Places);

  llvm::IRBuilder<> &B;
  const bool MayCarry;
  llvm::DenseMap<llvm::Instruction *, Fold> Requests;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a build must repeat.
  std::mt19937 Weights;
};

} // namespace sdc

#endif
