// ptxas may fuse a `mul` and an `add` that name no rounding mode. A check on
// the product would stop that and change the result; fusing only one of the
// twins would raise an alarm. So each gets an explicit form first:
//
//   mul.f32 t, a, b;          fma.rn.f32 d, a, b, c;     where it was fused
//   add.f32 d, t, c;          mul.rn.f32, add.rn.f32     where it was not
#include "passes/Rounding.h"

#include "passes/Fusions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ValueHandle.h"

using namespace llvm;

namespace sdc {

static constexpr StringLiteral FusedMetadata = "sdc.fused";

bool staysFused(const Instruction &I) { return I.hasMetadata(FusedMetadata); }

namespace {

class Pinner {
public:
  Pinner(Function &F, const ptx::MachineCode *Plain) : F(F), Plain(Plain) {}

  Pinned run() {
    // Decide on the original code first, and change it after.
    Fusions Found = findFusions(F, Plain, Decode);
    SmallVector<WeakVH> Unrounded;
    for (Instruction &I : instructions(F))
      if (isUnrounded(Decode(&I)))
        Unrounded.emplace_back(&I);
    for (const auto &[Sum, Fused] : Found.Pairs)
      fuse(*Sum, Fused);
    for (Value *V : Unrounded)
      if (V)
        roundToNearest(cast<CallInst>(*V));
    return {Absorbed, std::move(Found.UncertainLines), std::move(Found.Sums)};
  }

private:
  /// An instruction before Sum, in its place in the PTX and under its guard.
  Value *create(CallInst &Sum, const std::string &Mnemonic,
                ArrayRef<Operand> Operands, bool Guarded) {
    const ptx::Instruction &Syntax = Decode(&Sum)->Syntax;
    Guarded &= Syntax.Guard != nullptr;
    SmallVector<Value *> Arguments;
    std::string Text = Mnemonic + " $0";
    if (Guarded) {
      Arguments.push_back(Sum.getArgOperand(0));
      Text = (Syntax.GuardNegated ? "@!$1 " : "@$1 ") + Text;
    }
    for (const Operand &O : Operands) {
      if (O.Register)
        Arguments.push_back(O.Register);
      Text += ", " + (O.Register ? "$" + utostr(Arguments.size()) : O.Literal);
    }
    if (Guarded)
      Arguments.push_back(Sum.getArgOperand(Sum.arg_size() - 1));
    IRBuilder<> B(&Sum);
    CallInst *Call =
        ptx::createAsm(B, Text + ";", {Sum.getType()}, Arguments, Guarded);
    ptx::setSite(*Call, *ptx::siteOf(Sum));
    return Call;
  }

  void fuse(CallInst &Sum, const Product &P) {
    const ptx::Operation &Op = *Decode(&Sum);
    const std::string Modifiers = Op.Syntax.mnemonic().substr(3);
    const auto Negate = [&](const Operand &O) {
      return Operand{create(Sum, "neg" + Op.Syntax.Modifiers.back().Text.str(),
                            {O}, false)};
    };
    const bool Subtracts = Op.named("sub");
    const bool Negated = P.Negated != (Subtracts && P.Term == 2);
    Operand Other = operandOf(Decode, Sum, 3 - P.Term);
    if (Subtracts && P.Term == 1)
      Other = Negate(Other);

    Value *New = nullptr;
    if (Decode(P.Call)->named("mul")) {
      const Operand Left = operandOf(Decode, *P.Call, 1);
      New = create(
          Sum, "fma.rn" + Modifiers,
          {Negated ? Negate(Left) : Left, operandOf(Decode, *P.Call, 2), Other},
          true);
    } else {
      // PTX cannot spell this fusion, but ptxas always makes it when the
      // quotient has one use.
      Instruction *Quotient = P.Call->clone();
      Quotient->insertBefore(Sum.getIterator());
      Quotient->setMetadata(FusedMetadata, MDNode::get(F.getContext(), {}));
      New = Negated ? create(Sum, "sub" + Modifiers, {Other, {Quotient}}, true)
                    : create(Sum, "add" + Modifiers, {{Quotient}, Other}, true);
    }
    Value *Unused = operandOf(Decode, Sum, P.Term).Register;
    New->takeName(&Sum);
    Sum.replaceAllUsesWith(New);
    Sum.eraseFromParent();
    for (bool More = true; More && Unused->use_empty();) {
      auto *Dead = cast<CallInst>(Unused);
      More = Dead != P.Call;
      Unused = More ? operandOf(Decode, *Dead, 1).Register : nullptr;
      Absorbed += More || Decode(Dead)->named("mul");
      Dead->eraseFromParent();
    }
  }

  void roundToNearest(CallInst &Call) {
    const auto *Old = cast<InlineAsm>(Call.getCalledOperand());
    std::string Text = Old->getAsmString().str();
    Text.insert(Text.find('.', Text.find(Decode(&Call)->Syntax.Name)), ".rn");
    Call.setCalledOperand(InlineAsm::get(Old->getFunctionType(), Text,
                                         Old->getConstraintString(), true));
  }

  Function &F;
  const ptx::MachineCode *Plain;
  ptx::Decoder Decode;
  unsigned Absorbed = 0;
};

} // namespace

Pinned pinRounding(Function &F, const ptx::MachineCode *Plain) {
  return Pinner(F, Plain).run();
}

} // namespace sdc
