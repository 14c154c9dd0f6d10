#include "injector/sass/sm90/Usage.h"

#include "injector/sass/sm90/Encoding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace sdc::sass::sm90 {

bool isWarpSync(const Instruction &I) { return I.Text == "WARPSYNC.ALL"; }

Usage::Usage(const Listing &Instructions) {
  for (const Instruction &I : Instructions)
    add(I);
}

void Usage::add(const Instruction &I) {
  SmallVector<StringRef> Words;
  SplitString(I.Text, Words, " ,[]+-!~|`");
  // A listing names only the first register of a pair, or of a product's four.
  const unsigned Widest = StringRef(I.Name).contains("GMMA") ? 4 : 2;
  for (const StringRef Word : Words)
    if (const auto Number = registerNumber(Word, "UR"))
      Uniform |= maskTrailingOnes<uint64_t>(Widest - *Number % Widest)
                 << *Number;
  if (I.InHandler)
    return;
  HasBarrier |= I.Name == "BAR";
  HasWarpSync |= isWarpSync(I);
  if (!I.GuardIsUniform)
    Predicates |= 1U << I.Guard.Number;
  for (const StringRef Word : Words)
    if (const auto Number = registerNumber(Word, "P"))
      Predicates |= 1U << *Number;
  if (I.Name == "R2P")
    Predicates |= I.Operands.size() > 2 ? Word(I.Bits).get(32, 7) : 0x7f;
}

std::optional<UniformReg> Usage::takeUniform(unsigned Count) {
  for (unsigned First = 64 - Count; First; First -= Count)
    if (const uint64_t Wanted = maskTrailingOnes<uint64_t>(Count) << First;
        !(Uniform & Wanted)) {
      Uniform |= Wanted;
      return UniformReg{First};
    }
  return std::nullopt;
}

} // namespace sdc::sass::sm90
