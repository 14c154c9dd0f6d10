#include "passes/Constants.h"

using namespace llvm;
using sdc::ptx::OpClass;

namespace sdc {

/// Zero needs no register.
bool ConstantGuard::isConstant(const Dataflow::Node &N,
                               unsigned Operand) const {
  const ptx::Tokens Words = N.Op->Syntax.Operands[Operand];
  if (!N.Op->argumentOf(Words.front()))
    return ptx::literalValue(Words).value_or(0) != 0;
  const auto From = Flow.producerOfOperand(N, Operand);
  return From && Flow.Nodes[*From].IsConstant;
}

std::optional<uint64_t> ConstantGuard::doubleBits(const Dataflow::Node &N,
                                                  unsigned Operand) const {
  ptx::Tokens Words = N.Op->Syntax.Operands[Operand];
  if (const auto From = Flow.producerOfOperand(N, Operand);
      From && Flow.Nodes[*From].IsConstant && Flow.Nodes[*From].named("mov"))
    Words = Flow.Nodes[*From].Op->Syntax.Operands.back();
  StringRef Digits = Words.front().Text;
  uint64_t Bits = 0;
  if (Words.size() != 1 || !Digits.consume_front_insensitive("0d") ||
      Digits.getAsInteger(16, Bits))
    return std::nullopt;
  return Bits;
}

std::optional<unsigned>
ConstantGuard::sharedOperand(const Dataflow::Node &N) const {
  const ptx::Operation &Op = *N.Op;
  // An approximate quotient would change: ptxas takes a literal's reciprocal
  // exactly.
  if (Op.named("div") && Op.IsFloat && !Op.isApproximate() && isConstant(N, 2))
    return 2;
  if ((!N.is(OpClass::MultiplyAdd) && !N.is(OpClass::Select)) ||
      Op.Syntax.has(".wide") ||
      !(N.I->getType()->isIntegerTy(32) || (Op.IsFloat && Op.Bits == 64)))
    return std::nullopt;
  SmallVector<unsigned> Found;
  const unsigned End = Op.Syntax.Operands.size() - Op.named("selp");
  for (unsigned Operand = 1; Operand < End; ++Operand)
    if (isConstant(N, Operand))
      Found.push_back(Operand);
  return Found.size() > 1 ? std::optional(Found.back()) : std::nullopt;
}

void ConstantGuard::remake(IRBuilderBase &B, Draft &Into, unsigned Operand,
                           function_ref<Value *(Value *)> Make) {
  const ptx::Operation &Op = *Into.Original.Op;
  const ptx::Tokens Words = Op.Syntax.Operands[Operand];
  if (const auto Argument = Op.argumentOf(Words.front())) {
    Into.Arguments[*Argument] = Make(Into.Original.I->getOperand(*Argument));
    return;
  }
  const unsigned Bits = std::max(Op.Bits, 16U);
  Into.readFrom(
      Make(ptx::createAsm(B,
                          (Op.IsFloat ? "mov.f" : "mov.b") + Twine(Bits) +
                              " $0, " + ptx::spell(Words) + ";",
                          {B.getIntNTy(Bits)}, {})),
      Words);
}

void ConstantGuard::separate(IRBuilderBase &B, Draft &Twin, bool AlsoDoubles) {
  const Dataflow::Node &N = Twin.Original;
  const auto Shared = sharedOperand(N);
  const bool OnDoubles = AlsoDoubles && N.Op->IsFloat && N.Op->Bits == 64 &&
                         (N.is(OpClass::Add) || N.is(OpClass::Multiply) ||
                          N.is(OpClass::MultiplyAdd));
  const auto Remake = [&](unsigned Operand) {
    const auto Bits = OnDoubles ? doubleBits(N, Operand) : std::nullopt;
    remake(B, Twin, Operand, [&](Value *Plain) {
      return Bits ? Hidden.secondDouble(B, Plain, *Bits)
                  : Hidden.alignedCopy(B, Plain);
    });
  };
  // A draft can replace only one literal of its text, and must do so last.
  std::optional<unsigned> Literal;
  for (const auto [Operand, Words] :
       drop_begin(enumerate(N.Op->Syntax.Operands))) {
    if (Operand != Shared &&
        (!OnDoubles || !Lo_32(doubleBits(N, Operand).value_or(0))))
      continue;
    if (N.Op->argumentOf(Words.front()))
      Remake(Operand);
    else
      Literal = Operand;
  }
  if (Literal)
    Remake(*Literal);
}

void ConstantGuard::checkStored(const Dataflow::Node &N, Signature &Checks) {
  const ptx::Operation &Op = *N.Op;
  // In shared memory, adding a visible 1 has a faster instruction of its own.
  const bool Writes = Op.named("st") ? Op.Memory != ptx::Space::Param
                                     : (Op.named("atom") || Op.named("red")) &&
                                           Op.Memory == ptx::Space::Global;
  const unsigned Last = Op.Syntax.Operands.size() - 1;
  if (!Writes || Op.Bits > 64 || Op.Syntax.has(".L2::cache_hint") ||
      !isConstant(N, Last) || Flow.constantOperand(N, Last).value_or(0) == 0)
    return;
  IRBuilder<> B(N.I);
  remake(B, Stores.emplace_back(N), Last, [&](Value *Plain) {
    Value *Made = Hidden.madeAtRunTime(B, Plain);
    Checks.compare(B, Made, Plain, false);
    return Made;
  });
}

void ConstantGuard::finish() {
  // One may use the result of another, so all are made before any is replaced.
  SmallVector<CallInst *> Made;
  for (const Draft &Store : Stores) {
    IRBuilder<> B(Store.Original.I);
    Made.push_back(Store.create(B));
  }
  for (const auto [Store, New] : zip(Stores, Made)) {
    New->copyMetadata(*Store.Original.I);
    Store.Original.I->replaceAllUsesWith(New);
    Store.Original.I->eraseFromParent();
  }
}

} // namespace sdc
