// ptxas may fuse a `mul` and an `add` that name no rounding mode. A check on
// the product would stop that and change the result; fusing only one of the
// twins would raise an alarm. So each gets an explicit form first:
//
//   mul.f32 t, a, b;          fma.rn.f32 d, a, b, c;     where it was fused
//   add.f32 d, t, c;          mul.rn.f32, add.rn.f32     where it was not
#include "passes/baseline/Rounding.h"

#include "passes/Session.h"
#include "passes/baseline/Fusions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ValueHandle.h"

using namespace llvm;
using sdc::ptx::Modifier;
using sdc::ptx::Opcode;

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
  /// Creates it before Sum, in that one's place in the PTX.
  static CallInst *insert(const ptx::InstructionBuilder &New, CallInst &Sum) {
    IRBuilder<> B(&Sum);
    CallInst *Call = New.create(B);
    ptx::setSite(*Call, *ptx::siteOf(Sum));
    return Call;
  }

  void fuse(CallInst &Sum, const Product &P) {
    using ptx::Operand;
    const ptx::Operation &Op = *Decode(&Sum);
    const auto Like = [&](Opcode Id, ArrayRef<Operand> Inputs) {
      ptx::InstructionBuilder New(Sum, Op);
      return New.setOpcode(Id).setInputs(Inputs);
    };
    const auto Negate = [&](const Operand &O) {
      return Operand{
          insert(Like(Opcode::Neg, O).keepOnlyType().setGuard(nullptr), Sum)};
    };
    const bool Subtracts = Op.is(Opcode::Sub);
    const bool Negated = P.Negated != (Subtracts && P.Term == 2);
    Operand Other = operandOf(Decode, Sum, 3 - P.Term);
    if (Subtracts && P.Term == 1)
      Other = Negate(Other);

    Value *New = nullptr;
    if (Decode(P.Call)->is(Opcode::Mul)) {
      const Operand Left = operandOf(Decode, *P.Call, 1);
      New = insert(Like(Opcode::Fma, {Negated ? Negate(Left) : Left,
                                      operandOf(Decode, *P.Call, 2), Other})
                       .prepend(Modifier::Rn),
                   Sum);
    } else {
      // PTX cannot spell this fusion, but ptxas always makes it when the
      // quotient has one use.
      Instruction *Quotient = P.Call->clone();
      Quotient->insertBefore(Sum.getIterator());
      Quotient->setMetadata(FusedMetadata, MDNode::get(F.getContext(), {}));
      New = insert(Negated ? Like(Opcode::Sub, {Other, {Quotient}})
                           : Like(Opcode::Add, {{Quotient}, Other}),
                   Sum);
    }

    Value *Unused = operandOf(Decode, Sum, P.Term).Register;
    New->takeName(&Sum);
    Sum.replaceAllUsesWith(New);
    Sum.eraseFromParent();
    for (bool More = true; More && Unused->use_empty();) {
      auto *Dead = cast<CallInst>(Unused);
      More = Dead != P.Call;
      Unused = More ? operandOf(Decode, *Dead, 1).Register : nullptr;
      Absorbed += More || Decode(Dead)->is(Opcode::Mul);
      Dead->eraseFromParent();
    }
  }

  void roundToNearest(CallInst &Call) {
    IRBuilder<> B(&Call);
    ptx::replaceInstruction(Call, *ptx::InstructionBuilder(Call, *Decode(&Call))
                                       .prepend(Modifier::Rn)
                                       .create(B));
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

Error pinRounding(Module &M, Session &S) {
  const PlainBuild &Plain = S.plain();
  for (Function &F : M) {
    if (!F.hasFnAttribute(note::Scheme))
      continue;
    const ptx::MachineCode &Code = Plain.codeOf(F);
    const Pinned Done = pinRounding(F, Code.empty() ? nullptr : &Code);
    S.changed(F);
    setNumber(F, note::Absorbed, Done.Absorbed);
    if (!Done.UncertainLines.empty())
      warn(F, Warning::Rounding,
           "may round differently from nvcc's build, which fuses the sum on "
           "PTX line " +
               Twine(Done.UncertainLines.front()) +
               " with a product only on some paths, or does not show whether "
               "it does");
    for (size_t Other = 1; Other < Plain.Results.size(); ++Other)
      if (any_of(Done.Sums, [&](unsigned Sum) {
            return Code.lookup(Sum).Fuses !=
                   Plain.codeOf(F, Other).lookup(Sum).Fuses;
          }))
        warn(F, Warning::Rounding,
             "may round differently from nvcc's build on " +
                 Plain.Assemblers[Other].Architecture +
                 ", which fuses other sums than " +
                 Plain.Assemblers[0].Architecture);
  }
  return Error::success();
}

} // namespace sdc
