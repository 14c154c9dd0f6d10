#include "passes/schemes/twin/Quotients.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using sdc::ptx::Modifier;
using sdc::ptx::Opcode;

namespace sdc {

unsigned verifyingSlots(const Dataflow::Node &N) {
  if (!N.Op || N.Op->Syntax.Guard)
    return 0;
  if (!N.Op->IsFloat)
    return !N.is(Opcode::Div) || N.Op->Bits != 32 ? 0
           : N.has(Modifier::S32)                 ? 11
                                                  : 7;
  return (N.is(Opcode::Div) || N.is(Opcode::Rcp) || N.is(Opcode::Sqrt)) &&
                 N.has(Modifier::Rn)
             ? 7 + N.Op->Bits / 32
             : 0;
}

/// Whether the remainder is out of range, or the product has overflowed. With a
/// divisor of 0, every quotient passes.
static Value *isWrongQuotient(IRBuilderBase &B, bool IsSigned, Value *Quotient,
                              Value *Dividend, Value *Divisor) {
  // The upper word of a signed product is 0 or -1.
  static constexpr StringLiteral Signed =
      "setp.lt.s32 %p, $2, 0; @%p neg.s32 %rest, %rest; abs.s32 %most, $3; "
      "add.u32 %high, %high, 1; and.b32 %high, %high, 0xfffffffe; ";
  return ptx::createAsm(
      B,
      Twine("{ .reg .b64 %product; .reg .b32 %rest, %high, %most; "
            ".reg .pred %p; mul.wide.") +
          (IsSigned ? "s32" : "u32") +
          " %product, $1, $3; mov.b64 {%rest, %high}, %product; "
          "sub.u32 %rest, $2, %rest; " +
          (IsSigned ? Signed : "mov.b32 %most, $3; ") +
          "sub.u32 %most, %most, 1; setp.ne.u32 %p, %high, 0; "
          "setp.gt.or.u32 $0, %rest, %most, %p; }",
      {B.getInt1Ty()}, {Quotient, Dividend, Divisor});
}

/// One step of Newton's method leaves a right result as it is, and moves a
/// wrong one. Where it does not give the same number and sign, as with an
/// infinity or near a tie, the operation is repeated after all. So the twin is
/// the result's equal whenever there was no fault.
static Value *newtonTwin(IRBuilderBase &B, const Dataflow::Node &N,
                         Value *Dividend, Value *Last) {
  const bool IsDouble = N.Op->Bits == 64;
  // $1 is the result; {0} is the width.
  static constexpr char Quotient[] =
      "neg.f{0} %x, $1; fma.rn.f{0} %rest, %x, $3, $2; "
      "rcp.approx.ftz.f{0} %slope, $3; fma.rn.f{0} %x, %rest, %slope, $1; ";
  static constexpr char Root[] =
      "neg.f{0} %x, $1; fma.rn.f{0} %rest, %x, $1, $3; "
      "rsqrt.approx.ftz.f{0} %slope, $3; mul.rn.f{0} %rest, %rest, 0.5; "
      "abs.f{0} %x, $1; fma.rn.f{0} %x, %rest, %slope, %x; ";
  const std::string Step =
      formatv(N.is(Opcode::Sqrt) ? Root : Quotient, N.Op->Bits);
  const StringRef SameSign = IsDouble
                                 ? "mov.b64 {_, %a}, %x; mov.b64 {_, %b}, $1; "
                                   "setp.eq.and.b32 %same, %a, %b, %same; "
                                 : "setp.eq.and.b32 %same, %x, $1, %same; ";
  const StringRef Copy =
      IsDouble ? "mov.b64 {%a, %b}, $3; prmt.b32 %a, %a, 0, 0x3210; "
                 "prmt.b32 %b, %b, 0, 0x3210; mov.b64 %x, {%a, %b}; "
               : "prmt.b32 %x, $3, 0, 0x3210; ";
  return ptx::createAsm(
      B,
      formatv("{{ .reg .b{0} %x, %rest, %slope; .reg .b32 %a, %b; "
              ".reg .pred %same; {1}setp.eq.f{0} %same, %x, $1; {2}"
              "@%same bra sdc_verified; {3}{4} %x, {5}%x; "
              "sdc_verified: mov.b{0} $0, %x; }",
              N.Op->Bits, Step, SameSign, Copy, N.Op->Syntax.mnemonic(),
              N.is(Opcode::Div) ? "$2, " : ""),
      {N.I->getType()}, {N.I, Dividend, Last});
}

Value *verifyQuotient(IRBuilderBase &B, const Dataflow::Node &N,
                      const ptx::InstructionBuilder &Second,
                      OpaqueValues &Hidden, Signature &Checks) {
  const auto InRegister = [&](const ptx::Operand &Given) {
    return ptx::inRegister(B, Given, N.Op->Bits, N.Op->IsFloat);
  };
  const bool Divides = N.is(Opcode::Div);
  Value *Dividend =
            InRegister(Divides ? Second.operand(1) : ptx::Operand{{}, "1.0"}),
        *Last = InRegister(Second.operand(1 + Divides));
  if (N.Op->IsFloat)
    return newtonTwin(B, N, Dividend, Last);
  // Copied first, so that the check covers what both twins go on with.
  Value *Twin = Hidden.copy(B, N.I);
  Checks.require(
      B, isWrongQuotient(B, N.has(Modifier::S32), Twin, Dividend, Last), false);
  return Twin;
}

} // namespace sdc
