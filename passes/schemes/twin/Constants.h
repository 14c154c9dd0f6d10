// ptxas moves some constants into registers, where a fault can hit them. These
// are the ways to make that show.
#ifndef SDCOPT_PASSES_SCHEMES_TWIN_CONSTANTS_H
#define SDCOPT_PASSES_SCHEMES_TWIN_CONSTANTS_H

#include "passes/analysis/Dataflow.h"
#include "passes/checks/OpaqueValues.h"

namespace sdc {

/// Whether N is an index times a literal size, which is added to a pointer
/// parameter. A machine instruction holds only one of those two. With the size
/// in a register, the pointer is fetched once for the warp and not by each
/// lane; and such fetches are what holds a short kernel back.
bool scalesIndex(const Dataflow &Flow, const Dataflow::Node &N);

class ConstantGuard {
public:
  ConstantGuard(const Dataflow &Flow, OpaqueValues &Hidden)
      : Flow(Flow), Hidden(Hidden) {}

  /// A machine instruction holds one constant, and a division none. Where twins
  /// would share a register for one, Twin gets its own. Of a double, an
  /// instruction holds only the upper word.
  void separate(llvm::IRBuilderBase &B, const Dataflow::Node &N,
                ptx::InstructionBuilder &Twin, bool AlsoDoubles);

private:
  bool isConstant(const Dataflow::Node &N, unsigned Operand) const;
  /// Of a literal that is written as the bits of a double.
  std::optional<uint64_t> doubleBits(const Dataflow::Node &N,
                                     unsigned Operand) const;
  std::optional<unsigned> sharedOperand(const Dataflow::Node &N) const;
  void remake(llvm::IRBuilderBase &B, const Dataflow::Node &N,
              ptx::InstructionBuilder &Into, unsigned Operand,
              llvm::function_ref<llvm::Value *(llvm::Value *)> Make);

  const Dataflow &Flow;
  OpaqueValues &Hidden;
};

} // namespace sdc

#endif
