#include "passes/schemes/twin/Constants.h"

#include "passes/cost/Footprints.h"

using namespace llvm;
using sdc::ptx::Modifier;
using sdc::ptx::OpClass;
using sdc::ptx::Opcode;

namespace sdc {

bool scalesIndex(const Dataflow &Flow, const Dataflow::Node &N) {
  const auto IsPointer = [&](const Dataflow::Edge &Input) {
    const Dataflow::Node &From = Flow.Nodes[Input.Node];
    return readsConstantBank(From.is(Opcode::Cvta) && !From.Inputs.empty()
                                 ? Flow.Nodes[From.Inputs.front().Node]
                                 : From);
  };
  // A loop has better uses for the register.
  return !Flow.HasLoop && N.is(Opcode::Mul) && N.has(Modifier::Wide) &&
         N.resultBits() == 64 &&
         ptx::literalValue(N.Op->Syntax.Operands.back()) &&
         all_of(N.Users, [&](const Dataflow::Edge &User) {
           const Dataflow::Node &Sum = Flow.Nodes[User.Node];
           return Sum.is(Opcode::Add) && any_of(Sum.Inputs, IsPointer);
         });
}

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
      From && Flow.Nodes[*From].IsConstant && Flow.Nodes[*From].is(Opcode::Mov))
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
  if (Op.is(Opcode::Div) && Op.IsFloat && !Op.isApproximate() &&
      isConstant(N, 2))
    return 2;
  // A shift holds only its distance.
  if ((Op.is(Opcode::Shl) || Op.is(Opcode::Shr)) && isConstant(N, 1))
    return 1;
  if ((!N.is(OpClass::MultiplyAdd) && !N.is(OpClass::Select)) ||
      Op.has(Modifier::Wide) ||
      !(N.I->getType()->isIntegerTy(32) || (Op.IsFloat && Op.Bits == 64)))
    return std::nullopt;
  SmallVector<unsigned> Found;
  const unsigned End = Op.Syntax.Operands.size() - Op.is(Opcode::Selp);
  for (unsigned Operand = 1; Operand < End; ++Operand)
    if (isConstant(N, Operand))
      Found.push_back(Operand);
  return Found.size() > 1 ? std::optional(Found.back()) : std::nullopt;
}

void ConstantGuard::remake(IRBuilderBase &B, const Dataflow::Node &N,
                           ptx::InstructionBuilder &Into, unsigned Operand,
                           function_ref<Value *(Value *)> Make) {
  const ptx::Operation &Op = *N.Op;
  const ptx::Tokens Words = Op.Syntax.Operands[Operand];
  if (const auto Argument = Op.argumentOf(Words.front())) {
    Into.Arguments[*Argument] = Make(N.I->getOperand(*Argument));
    return;
  }
  Into.setOperand(Operand,
                  {Make(ptx::inRegister(B, Into.operand(Operand),
                                        std::max(Op.Bits, 16U), Op.IsFloat))});
}

void ConstantGuard::separate(IRBuilderBase &B, const Dataflow::Node &N,
                             ptx::InstructionBuilder &Twin, bool AlsoDoubles) {
  const auto Shared = sharedOperand(N);
  const bool OnDoubles = AlsoDoubles && N.Op->IsFloat && N.Op->Bits == 64 &&
                         (N.is(OpClass::Add) || N.is(OpClass::Multiply) ||
                          N.is(OpClass::MultiplyAdd));
  const auto Remake = [&](unsigned Operand) {
    const auto Bits = OnDoubles ? doubleBits(N, Operand) : std::nullopt;
    remake(B, N, Twin, Operand, [&](Value *Plain) {
      return Bits ? Hidden.secondDouble(B, Plain, *Bits)
                  : Hidden.alignedCopy(B, Plain);
    });
  };
  // Of its literals, only the last is replaced.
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

} // namespace sdc
