#include "passes/Draft.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace sdc {

static StringRef textOf(const Dataflow::Node &N) {
  return cast<InlineAsm>(cast<CallInst>(N.I)->getCalledOperand())
      ->getAsmString();
}

Draft::Draft(const Dataflow::Node &Original)
    : Original(Original), Text(textOf(Original)),
      Arguments(cast<CallInst>(Original.I)->args()) {}

void Draft::readFrom(Value *Register, ptx::Tokens Words) {
  const ptx::Operation &Op = *Original.Op;
  Text.clear();
  const char *Copied = textOf(Original).begin();
  for (const ptx::Token &Word : Op.Storage) {
    const auto Argument = Op.argumentOf(Word);
    if (!Argument && &Word != Words.data())
      continue;
    Text.append(Copied, Word.Text.begin());
    Text += "$" + utostr(Op.Results + (Argument ? *Argument + 1 : 0));
    Copied = (Argument ? Word : Words.back()).Text.end();
  }
  Text.append(Copied, textOf(Original).end());
  Arguments.insert(Arguments.begin(), Register);
}

CallInst *Draft::create(IRBuilderBase &B) const {
  Type *Result = Original.I->getType();
  const ArrayRef<Type *> Results =
      Result->isIntegerTy() ? ArrayRef(Result) : Result->subtypes();
  return ptx::createAsm(B, Text, Results, Arguments,
                        Original.Op->Syntax.Guard ? Original.Op->Results : 0);
}

} // namespace sdc
