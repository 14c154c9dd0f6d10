#include "injector/sass/sm90/Steering.h"

#include "injector/sass/sm90/Encoding.h"

using namespace llvm;

namespace sdc::sass::sm90 {

std::optional<Reg> steeringRegister(const Instruction &I) {
  return is_contained({"RET", "BRX", "CALL", "WARPSYNC"}, I.Name)
             ? firstRegister(I)
             : std::nullopt;
}

std::optional<Reg> firstRegister(const Instruction &I) {
  const auto Number =
      I.Operands.empty()
          ? std::nullopt
          : registerNumber(StringRef(I.Operands[0]).split(' ').first, "R");
  return Number ? std::optional(Reg{*Number}) : std::nullopt;
}

std::optional<std::pair<Reg, Reg>> barrierOperands(const Listing &Instructions,
                                                   const Instruction &I) {
  const auto Group = ArrayRef(Instructions).drop_front(I.Offset / Bytes);
  if (!I.has("COLLECTIVE") || Group.size() < 4 || Group[1].Name != "SHF" ||
      Group[2].Name != "LOP3" || Group[3].Name != "BAR")
    return std::nullopt;
  return std::pair(Reg{static_cast<unsigned>(Word(Group[1].Bits).get(24, 8))},
                   Reg{static_cast<unsigned>(Word(Group[2].Bits).get(64, 8))});
}

bool mayLoop(const Instruction &I) {
  // A branch to itself is the padding after a function's last exit.
  return I.Name == "RET" || (isRelative(I) && firstRegister(I)) ||
         (is_contained({"BRA", "CALL"}, I.Name) && !I.has("ABS") &&
          Word(I.Bits).distance() < -int64_t{Bytes});
}

bool isRelative(const Instruction &I) {
  return is_contained({"BRA", "BRX", "RET"}, I.Name) ||
         (I.Name == "CALL" && I.has("REL"));
}

} // namespace sdc::sass::sm90
