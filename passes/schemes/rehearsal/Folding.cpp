#include "passes/schemes/rehearsal/Folding.h"

#include "passes/schemes/rehearsal/CueText.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using sdc::ptx::createAsm;

namespace sdc {

std::string takingApart(const Type *Kind, StringRef Operand) {
  const unsigned Bits = Kind ? Kind->getIntegerBitWidth() : 32;
  return formatv(Bits == 64   ? "mov.b64 {{%word, %upper}, {0}; "
                 : Bits == 16 ? "cvt.u32.u16 %word, {0}; "
                 : Bits == 1  ? "selp.b32 %word, 1, 0, {0}; "
                              : "mov.b32 %word, {0}; ",
                 Operand);
}

static SmallVector<StringRef, 2> wordsOf(const ptx::Operand &Given) {
  if (Given.Register && Given.Register->getType()->isIntegerTy(64))
    return {"%upper", "%word"};
  return {"%word"};
}

/// Gives what %sum holds, from Old, after the PTX for each word of Given.
static Value *step(IRBuilder<> &B, Value *Old, const ptx::Operand &Given,
                   function_ref<std::string(StringRef)> ForWord) {
  const unsigned Bits = Old->getType()->getIntegerBitWidth();
  SmallVector<Value *> Arguments{Old};
  std::string Text =
      formatv("{{ .reg .b32 %low, %high, %word, %upper; .reg .b64 "
              "%wide; .reg .b{0} %sum; mov.b{0} %sum, $1; ",
              Bits);
  if (Given.Register)
    Arguments.push_back(Given.Register);
  Text += Given.Register ? takingApart(Given.Register->getType(), "$2")
                         : takingApart(nullptr, Given.Literal);
  for (const StringRef Word : wordsOf(Given))
    Text += ForWord(Word);
  return createAsm(B, withCue(Text + "mov.b" + Twine(Bits) + " $0, %sum; }"),
                   {Old->getType()}, Arguments);
}

void Folder::request(Fold Wanted) {
  Instruction *Place = B.CreateLoad(B.getInt32Ty(), Wanted.Signature);
  Requests.try_emplace(Place, std::move(Wanted));
}

/// By a wide product, in which no two flips cancel.
void Folder::mix(const Fold &Wanted) {
  Value *Old = B.CreateLoad(B.getInt32Ty(), Wanted.Signature), *New = Old;
  const auto Mixing = [&](StringRef Word) -> std::string {
    return formatv("{1}xor.b32 %sum, %sum, {0}; mul.wide.u32 %wide, %sum, "
                   "0x9e3779b1; mov.b64 {{%sum, %high}, %wide; "
                   "xor.b32 %sum, %sum, %high; ",
                   Word,
                   Wanted.IfOverlapping
                       ? formatv("ld.param.b32 %high, [cue.Overlap]; "
                                 "and.b32 {0}, {0}, %high; ",
                                 Word)
                             .str()
                       : "");
  };
  for (const ptx::Operand &Given : Wanted.Operands)
    New = step(B, New, Given, Mixing);
  if (Wanted.Condition)
    New = createAsm(B, "selp.b32 $0, $1, $2, $3;", {B.getInt32Ty()},
                    {New, Old, Wanted.Condition});
  B.CreateStore(New, Wanted.Signature);
}

/// A wide sum with a weight for each word takes one instruction a word, where
/// mixing takes two or three. Only that sum is then mixed.
void Folder::mixTogether(ArrayRef<Instruction *> Places) {
  constexpr size_t FewestWords = 6;
  size_t Words = 0;
  for (Instruction *Place : Places)
    for (const ptx::Operand &Given : Requests[Place].Operands)
      Words += wordsOf(Given).size();
  const auto Weighing = [&](StringRef Word) -> std::string {
    // ptxas makes one instruction of the first form, and two of the second.
    return formatv(MayCarry ? "mov.b64 {{%low, %high}, %sum; "
                              "mad.lo.cc.u32 %low, {0}, {1}, %low; "
                              "madc.hi.u32 %high, {0}, {1}, %high; "
                              "mov.b64 %sum, {{%low, %high}; "
                            : "mad.wide.u32 %sum, {0}, {1}, %sum; ",
                   Word, Weights() | 0x80000001);
  };
  Value *Sum = B.getInt64(0);
  for (Instruction *Place : Places) {
    B.SetInsertPoint(Place);
    if (Words < FewestWords)
      mix(Requests[Place]);
    else
      for (const ptx::Operand &Given : Requests[Place].Operands)
        Sum = step(B, Sum, Given, Weighing);
  }
  if (const Fold &Last = Requests[Places.back()]; Words >= FewestWords)
    mix({Last.Signature, {{Sum}}, nullptr, Last.IfOverlapping});
}

void Folder::finish(Function &F, const DenseSet<const Instruction *> &Exits) {
  MapVector<std::pair<Value *, unsigned>, SmallVector<Instruction *>> Groups;
  for (BasicBlock &Block : F)
    for (Instruction &I : Block) {
      if (I.isTerminator() || Exits.contains(&I))
        for (const auto &[Key, Places] : Groups.takeVector())
          mixTogether(Places);
      const auto Found = Requests.find(&I);
      if (Found == Requests.end())
        continue;
      const Fold &Wanted = Found->second;
      B.SetInsertPoint(&I);
      if (Wanted.Condition)
        mix(Wanted);
      else
        Groups[{Wanted.Signature, Wanted.IfOverlapping}].push_back(&I);
    }
}

} // namespace sdc
