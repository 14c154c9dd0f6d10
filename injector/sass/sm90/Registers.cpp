#include "injector/sass/sm90/Registers.h"

#include "injector/sass/sm90/Steering.h"

#include <bit>

using namespace llvm;

namespace sdc::sass::sm90 {

/// Those that our code reads or corrupts, in I's trampoline.
static SmallVector<Reg> registersOf(const Listing &Instructions,
                                    const Instruction &I, const Effects &Does) {
  SmallVector<Reg> Found;
  for (const Access &A : Does.Accesses)
    append_values(Found, A.Base, A.BaseIsPair ? A.Base + 1 : A.Base);
  for (const Destination &D : Does.Destinations)
    if (D.Kind == Destination::Register)
      Found.push_back({D.Number});
  if (const std::optional<Reg> Operand = steeringRegister(I))
    append_values(Found, *Operand, Reg{Operand->Number + 1});
  if (const auto Barrier = barrierOperands(Instructions, I))
    append_values(Found, Barrier->first, Barrier->second);
  return Found;
}

Expected<RegisterChoice> chooseRegisters(const Listing &Instructions,
                                         ArrayRef<Effects> AllEffects,
                                         uint32_t OwnStack, Usage Used,
                                         AppendedCode &Added, Lending &Lent) {
  const auto TooFew = [] {
    return fail("it leaves too few registers for the injector");
  };
  const unsigned Free = std::countr_one(Used.Predicates);
  RegisterChoice Chosen{.Borrows = Free >= PT.Number};
  Added.Scratch = {Chosen.Borrows ? 6 : Free};

  const auto Descriptor = Used.takeUniform(2), Temp = Used.takeUniform(1),
             WaitingAt = Used.takeUniform(1),
             StackTop = Lent.isNeeded() ? Used.takeUniform(1) : URZ;
  if (!Descriptor || !Temp || !WaitingAt || !StackTop)
    return TooFew();
  std::tie(Added.Descriptor, Added.UniformTemp, Added.WaitingAt,
           Lent.StackTop) = std::tie(*Descriptor, *Temp, *WaitingAt, *StackTop);
  // The stack of a kernel that recurses has no known end.
  if (Lent.isNeeded() &&
      (OwnStack == ~0U || any_of(Instructions, isWarpgroupProduct)))
    return TooFew();
  for (const auto [I, Does] : zip(Instructions, AllEffects)) {
    const auto Window = Lent.windowBeside(registersOf(Instructions, I, Does));
    if (!Window)
      return TooFew();
    Chosen.Windows.push_back(*Window);
  }
  return Chosen;
}

} // namespace sdc::sass::sm90
