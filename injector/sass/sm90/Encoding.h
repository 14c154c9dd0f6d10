// Writes sm_90 machine code: just the instructions that trampolines need.
#ifndef SDCOPT_INJECTOR_SASS_SM90_ENCODING_H
#define SDCOPT_INJECTOR_SASS_SM90_ENCODING_H

#include "injector/sass/Machine.h"

#include <vector>

namespace sdc::sass::sm90 {

/// One instruction, with its fields.
struct Word : RawWord {
  Word(RawWord Bits) : RawWord(Bits) {}

  uint64_t get(unsigned Bit, unsigned Width) const;
  Word &set(unsigned Bit, unsigned Width, uint64_t Value);

  /// From the next instruction, in bytes.
  int64_t distance() const;
  Word &setDistance(int64_t Distance);
  /// The scoreboards that it waits for before it issues.
  unsigned waits() const { return get(116, 6); }
  Word &setWaits(unsigned Mask) { return set(116, 6, Mask); }
  Word &setStall(unsigned Cycles) { return set(105, 5, Cycles); }
  /// A scoreboard is set a cycle late, so a wait that came next would miss it.
  Word &allowWait() { return get(105, 4) < 2 ? set(105, 4, 2) : *this; }
  bool hasWriteBarrier() const { return get(110, 3) != 7; }
  Word &setWriteBarrier(unsigned Index) { return set(110, 3, Index); }
  bool hasReadBarrier() const { return get(113, 3) != 7; }
  Word &setReadBarrier(unsigned Index) { return set(113, 3, Index); }
  /// The operand cache does not survive the instructions that we put between.
  Word &clearReuse() { return set(122, 4, 0); }
};

/// An instruction's second source, which selects its form.
struct Source {
  Source(Reg R) : Form(0x200), Value(R.Number) {}
  Source(uint32_t Immediate) : Form(0x800), Value(Immediate) {}
  Source(UniformReg R) : Form(0xc00), Value(R.Number) {}
  unsigned Form;
  uint32_t Value;
};

enum class Compare : uint8_t { Less = 1, Equal, AtMost, Greater, Differs };
enum class Special : uint8_t {
  ThreadX = 0x21,
  BlockX = 0x25,
  SharedWindow = 0x2f,
  LowerLanes = 0x39,
  Multiprocessor = 0x43,
  RankInCluster = 0x88
};
/// Truth tables for logic(), in which a, b and c are these three values.
inline constexpr uint8_t LutA = 0xf0, LutB = 0xcc, LutC = 0xaa;

/// Appends instructions that each stall until the next may use their result.
class Code {
public:
  /// Origin is the offset in the function at which this code will stand.
  explicit Code(uint32_t Origin) : Origin(Origin) {}

  uint32_t here() const { return Origin + Words.size() * Bytes; }
  Word &at(uint32_t Offset) { return Words[(Offset - Origin) / Bytes]; }
  const std::vector<Word> &words() const { return Words; }
  Word &append(Word Raw) { return Words.emplace_back(Raw); }
  /// Guards the next instruction.
  Code &when(Pred Guard) {
    NextGuard = Guard;
    return *this;
  }

  void move(Reg To, Source From);
  void add(Reg To, Reg A, Source B, Pred CarryOut = PT);
  void addWithCarry(Reg To, Reg A, Source B, Pred CarryIn);
  void multiplyAdd(Reg To, Reg A, Source B, Reg C);
  /// To and C are pairs.
  void multiplyAddWide(Reg To, Reg A, Source B, Reg C);
  void logic(Reg To, Reg A, Source B, Reg C, uint8_t Table);
  void select(Reg To, Reg IfTrue, Source IfFalse, Pred Condition);
  void compare(Pred To, Reg A, Compare How, Source B, Pred And = PT,
               bool Signed = false);
  void ballot(Reg To);
  void voteAny(Pred To, Pred Of);
  void savePredicate(Reg To, Pred Which);
  void restorePredicate(Pred Which, Reg From);
  void toUniform(UniformReg To, Reg From);
  void setUniform(UniformReg To, uint32_t Value);
  void fromUniformPredicate(Pred To, unsigned Uniform);
  void toUniformPredicate(unsigned To, UniformReg NotZero);

  // These finish later: call drain() before using what they wrote or read.
  void readSpecial(Reg To, Special Which, unsigned Axis = 0);
  /// The lanes here whose Value equals this lane's.
  void matchAny(Reg To, Reg Value);
  void loadConstant(Reg To, unsigned Bank, unsigned Offset);
  void load(Reg To, unsigned Words, UniformReg Descriptor, Reg Address,
            unsigned Offset);
  void store(UniformReg Descriptor, Reg Address, unsigned Offset, Reg From,
             unsigned Words = 1);
  void loadLocal(Reg To, unsigned Words, UniformReg Address, int Offset);
  void storeLocal(UniformReg Address, int Offset, Reg From, unsigned Words);
  void clearShared(Reg Address, unsigned Offset);
  /// Waits for everything in flight, ours or the kernel's.
  void drain() { pause(0x3f); }
  /// Waits for these scoreboards, and then for as long as one stall can.
  void pause(unsigned Scoreboards);

  void loadUniform(UniformReg To, unsigned Words, unsigned Bank,
                   unsigned Offset);
  void synchroniseBlock();
  /// Gives the branch's own offset, for retarget().
  uint32_t branch(uint32_t Target = 0);
  void retarget(uint32_t Branch, uint32_t Target);
  /// Jumps to the offset in the pair From.
  void jumpTo(Reg From);
  void exit();

private:
  Word &emit(unsigned Opcode, uint64_t High, unsigned Stall);
  Word &alu(unsigned Opcode, uint64_t High, Reg To, Reg A, Source B);

  uint32_t Origin;
  std::vector<Word> Words;
  Pred NextGuard;
};

} // namespace sdc::sass::sm90

#endif
