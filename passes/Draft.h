#ifndef SDCOPT_PASSES_DRAFT_H
#define SDCOPT_PASSES_DRAFT_H

#include "passes/Dataflow.h"

namespace sdc {

/// An instruction's text and arguments, while a variant of it is put together.
struct Draft {
  explicit Draft(const Dataflow::Node &Original);

  /// Reads Words, a part of the original's text, from a new first argument. It
  /// can be done only once.
  void readFrom(llvm::Value *Register, ptx::Tokens Words);
  llvm::CallInst *create(llvm::IRBuilderBase &B) const;

  const Dataflow::Node &Original;
  std::string Text;
  llvm::SmallVector<llvm::Value *> Arguments;
};

} // namespace sdc

#endif
