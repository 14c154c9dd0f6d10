// Fields: opcode 0-11, guard 12-15, destination 16-23, sources 24-31, 32-63 and
// 64-71, predicate result 81-83, predicate source 87-90, scheduling 105-125.
// tests/injector checks every form here against nvdisasm.
#include "injector/sass/sm90/Encoding.h"

#include "llvm/Support/MathExtras.h"

#include <utility>

namespace sdc::sass::sm90 {

__extension__ using Wide = unsigned __int128;

/// Cycles until a result can be used as an operand, and as a guard.
static constexpr unsigned OperandStall = 6, GuardStall = 13, LongestStall = 15;
static constexpr unsigned OurScoreboard = 0;

uint64_t Word::get(unsigned Bit, unsigned Width) const {
  return (Wide{High} << 64 | Low) >> Bit & ((Wide{1} << Width) - 1);
}

Word &Word::set(unsigned Bit, unsigned Width, uint64_t Value) {
  const Wide Mask = ((Wide{1} << Width) - 1) << Bit;
  const Wide All =
      ((Wide{High} << 64 | Low) & ~Mask) | (Wide{Value} << Bit & Mask);
  Low = All;
  High = All >> 64;
  return *this;
}

int64_t Word::distance() const {
  return llvm::SignExtend64<56>(get(34, 48) << 8 | get(16, 8)) * 4;
}

Word &Word::setDistance(int64_t Distance) {
  return set(16, 8, Distance / 4).set(34, 48, Distance / 4 >> 8);
}

Word &Code::emit(unsigned Opcode, uint64_t High, unsigned Stall) {
  return append(RawWord{Opcode, High})
      .set(12, 4, std::exchange(NextGuard, PT).bits())
      .setStall(Stall)
      .set(110, 6, 077);
}

Word &Code::alu(unsigned Opcode, uint64_t High, Reg To, Reg A, Source B) {
  return emit(Opcode | B.Form, High, OperandStall)
      .set(16, 8, To.Number)
      .set(24, 8, A.Number)
      .set(32, 32, B.Value)
      .set(91, 1, B.Form == Source(URZ).Form);
}

void Code::move(Reg To, Source From) { alu(0x02, 0xf00, To, {0}, From); }

void Code::add(Reg To, Reg A, Source B, Pred CarryOut) {
  alu(0x10, 0x07ffe0ff, To, A, B)
      .set(81, 3, CarryOut.Number)
      .setStall(CarryOut.Number == PT.Number ? OperandStall : GuardStall);
}

void Code::addWithCarry(Reg To, Reg A, Source B, Pred CarryIn) {
  alu(0x10, 0x007fe4ff, To, A, B).set(87, 4, CarryIn.bits());
}

void Code::multiplyAdd(Reg To, Reg A, Source B, Reg C) {
  alu(0x24, 0x078e0200 | C.Number, To, A, B);
}

void Code::multiplyAddWide(Reg To, Reg A, Source B, Reg C) {
  alu(0x25, 0x078e0000 | C.Number, To, A, B).setStall(GuardStall);
}

void Code::logic(Reg To, Reg A, Source B, Reg C, uint8_t Table) {
  alu(0x12, 0x078e0000 | Table << 8 | C.Number, To, A, B);
}

void Code::select(Reg To, Reg IfTrue, Source IfFalse, Pred Condition) {
  alu(0x07, 0, To, IfTrue, IfFalse).set(87, 4, Condition.bits());
}

void Code::compare(Pred To, Reg A, Compare How, Source B, Pred And,
                   bool Signed) {
  alu(0x0c, 0x00700070, {0}, A, B)
      .set(73, 1, Signed)
      .set(76, 3, static_cast<unsigned>(How))
      .set(81, 3, To.Number)
      .set(87, 4, And.bits())
      .setStall(GuardStall);
}

void Code::ballot(Reg To) {
  emit(0x806, 0x038e0100, GuardStall).set(16, 8, To.Number);
}

void Code::voteAny(Pred To, Pred Of) {
  emit(0x806, 0x100, GuardStall)
      .set(16, 8, RZ.Number)
      .set(81, 3, To.Number)
      .set(87, 4, Of.bits());
}

void Code::savePredicate(Reg To, Pred Which) {
  alu(0x03, 0, To, RZ, 1U << Which.Number).setStall(GuardStall);
}

void Code::restorePredicate(Pred Which, Reg From) {
  alu(0x04, 0, {0}, From, 1U << Which.Number).setStall(GuardStall);
}

void Code::toUniform(UniformReg To, Reg From) {
  emit(0x2ca, 0x000e0000, LongestStall)
      .set(16, 8, To.Number)
      .set(24, 8, From.Number);
  drain();
}

void Code::setUniform(UniformReg To, uint32_t Value) {
  emit(0x882, 0, LongestStall).set(16, 8, To.Number).set(32, 32, Value);
}

void Code::fromUniformPredicate(Pred To, unsigned Uniform) {
  emit(0x81c, 0x03f0f008, GuardStall).set(68, 3, Uniform).set(81, 3, To.Number);
}

void Code::toUniformPredicate(unsigned To, UniformReg NotZero) {
  emit(0x28c, 0x0bf05270, LongestStall)
      .set(24, 8, NotZero.Number)
      .set(32, 8, URZ.Number)
      .set(81, 3, To);
}

void Code::readSpecial(Reg To, Special Which, unsigned Axis) {
  emit(0x919, (static_cast<unsigned>(Which) + Axis) << 8, OperandStall)
      .set(16, 8, To.Number)
      .setWriteBarrier(OurScoreboard);
}

void Code::matchAny(Reg To, Reg Value) {
  emit(0x3a1, 0x000e8000, OperandStall)
      .set(16, 8, To.Number)
      .set(24, 8, Value.Number)
      .setWriteBarrier(OurScoreboard);
}

void Code::loadConstant(Reg To, unsigned Bank, unsigned Offset) {
  emit(0xb82, 0x800, OperandStall)
      .set(16, 8, To.Number)
      .set(24, 8, RZ.Number)
      .set(38, 16, Offset)
      .set(54, 5, Bank)
      .setWriteBarrier(OurScoreboard);
}

/// The size field of an access of 1, 2 or 4 words.
static unsigned sizeField(unsigned Words) { return 4 + llvm::Log2_32(Words); }

void Code::loadUniform(UniformReg To, unsigned Count, unsigned Bank,
                       unsigned Offset) {
  emit(0xab9, 0, LongestStall)
      .set(16, 8, To.Number)
      .set(38, 16, Offset)
      .set(54, 5, Bank)
      .set(73, 3, sizeField(Count));
}

void Code::load(Reg To, unsigned Count, UniformReg Descriptor, Reg Address,
                unsigned Offset) {
  emit(0x981, 0x0c1e1100, OperandStall)
      .set(16, 8, To.Number)
      .set(24, 8, Address.Number)
      .set(32, 6, Descriptor.Number)
      .set(40, 24, Offset)
      .set(73, 3, sizeField(Count))
      .setWriteBarrier(OurScoreboard);
}

void Code::store(UniformReg Descriptor, Reg Address, unsigned Offset, Reg From,
                 unsigned Count) {
  emit(0x986, 0x0c101100 | Descriptor.Number, OperandStall)
      .set(24, 8, Address.Number)
      .set(32, 8, From.Number)
      .set(40, 24, Offset)
      .set(73, 3, sizeField(Count))
      .setReadBarrier(OurScoreboard);
}

void Code::loadLocal(Reg To, unsigned Count, UniformReg Address, int Offset) {
  emit(0x983, 0x08100000, OperandStall)
      .set(16, 8, To.Number)
      .set(24, 8, RZ.Number)
      .set(32, 6, Address.Number)
      .set(40, 24, Offset)
      .set(73, 3, sizeField(Count))
      .setWriteBarrier(OurScoreboard);
}

void Code::storeLocal(UniformReg Address, int Offset, Reg From,
                      unsigned Count) {
  emit(0x987, 0x08100000 | Address.Number, OperandStall)
      .set(24, 8, RZ.Number)
      .set(32, 8, From.Number)
      .set(40, 24, Offset)
      .set(73, 3, sizeField(Count))
      .setReadBarrier(OurScoreboard);
}

void Code::clearShared(Reg Address, unsigned Offset) {
  emit(0x388, 0x800, OperandStall)
      .set(24, 8, Address.Number)
      .set(32, 8, RZ.Number)
      .set(40, 24, Offset)
      .setReadBarrier(OurScoreboard);
}

void Code::pause(unsigned Scoreboards) {
  emit(0x918, 0, LongestStall).setWaits(Scoreboards);
}

void Code::synchroniseBlock() { emit(0xb1d, 0x10000, OperandStall); }

uint32_t Code::branch(uint32_t Target) {
  const uint32_t Offset = here();
  emit(0x947, 0x03800000, OperandStall);
  retarget(Offset, Target);
  return Offset;
}

void Code::retarget(uint32_t Branch, uint32_t Target) {
  at(Branch).setDistance(int64_t{Target} - Branch - Bytes);
}

void Code::jumpTo(Reg From) {
  const uint32_t Offset = here();
  emit(0x950, 0x03c00000, OperandStall).set(24, 8, From.Number);
  retarget(Offset, 0);
}

void Code::exit() { emit(0x94d, 0x03800000, OperandStall); }

} // namespace sdc::sass::sm90
