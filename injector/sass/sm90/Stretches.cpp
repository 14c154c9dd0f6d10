#include "injector/sass/sm90/Stretches.h"

#include "injector/sass/sm90/Encoding.h"

#include "llvm/ADT/DenseSet.h"

using namespace llvm;

namespace sdc::sass::sm90 {

std::vector<unsigned> stretchesOf(const Listing &Instructions,
                                  ArrayRef<Effects> AllEffects) {
  constexpr unsigned Shortest = 3;
  DenseSet<int64_t> Entered;
  for (const Instruction &I : Instructions)
    if (I.Name == "BRA")
      Entered.insert(I.Offset + Bytes + Word(I.Bits).distance());
  std::vector<unsigned> Lengths(Instructions.size());
  size_t First = 0;
  bool InCollective = false;
  for (const auto [Index, I, Does] : enumerate(Instructions, AllEffects)) {
    InCollective =
        I.has("COLLECTIVE") || (InCollective && I.Name != "ENDCOLLECTIVE");
    if (Entered.contains(I.Offset))
      First = Index;
    if (!Index || InCollective || I.InHandler || Does.IsUntargetable ||
        I.Guard.bits() == (!PT).bits() ||
        (Does.Destinations.empty() && Does.Accesses.empty()))
      First = Index + 1;
    else if (Index + 1 - First >= Shortest)
      Lengths[First] = Index + 1 - First;
  }
  return Lengths;
}

} // namespace sdc::sass::sm90
