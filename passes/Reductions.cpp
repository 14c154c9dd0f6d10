#include "passes/Reductions.h"

#include "ptx/Operation.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace sdc {

/// The text of Op without its result, and with its arguments renumbered.
static std::string asReduction(const ptx::Operation &Op) {
  std::string Text = "red" + Op.Syntax.mnemonic().substr(Op.Syntax.Name.size());
  for (const auto [Index, Operand] :
       enumerate(drop_begin(Op.Syntax.Operands))) {
    Text += Index ? ", " : " ";
    for (const ptx::Token &Word : Operand) {
      const auto Argument = Op.argumentOf(Word);
      Text += Argument ? "$" + std::to_string(*Argument) : Word.Text.str();
    }
  }
  return Text + ";";
}

void pinReductions(Function &F, const ptx::MachineCode &Plain) {
  ptx::Decoder Decode;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    const ptx::Operation *Op = Decode(&I);
    if (!Op || !Op->named("atom") || !I.use_empty() || Op->Syntax.Guard ||
        !Plain.lookup(ptx::siteOf(I)->Index).Reduces ||
        any_of(ArrayRef<StringRef>{".exch", ".cas", ".acquire", ".acq_rel"},
               [&](StringRef Modifier) { return Op->Syntax.has(Modifier); }))
      continue;
    IRBuilder<> B(&I);
    const SmallVector<Value *> Arguments(cast<CallInst>(I).args());
    ptx::createAsm(B, asReduction(*Op), {}, Arguments)->copyMetadata(I);
    I.eraseFromParent();
  }
}

} // namespace sdc
