#include "ptx/Modifiers.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace sdc::ptx {

static constexpr StringRef ModifierSpellings[] = {
#define SDC_MODIFIER(Id, Spelling) Spelling,
    SDC_MODIFIERS(SDC_MODIFIER)
#undef SDC_MODIFIER
};
static_assert(std::size(ModifierSpellings) <= 64,
              "Operation has a bit for each");

StringRef spellingOf(Modifier Id) {
  return ModifierSpellings[static_cast<size_t>(Id)];
}

std::optional<Modifier> modifierOf(StringRef Spelling) {
  const StringRef *Found = find(ModifierSpellings, Spelling);
  if (Found == std::end(ModifierSpellings))
    return std::nullopt;
  return static_cast<Modifier>(Found - ModifierSpellings);
}

bool isCacheHint(StringRef Spelling) {
  return is_contained({".ca", ".cg", ".cs", ".wb", ".wt", ".nc", ".weak"},
                      Spelling) ||
         Spelling.starts_with(".L1::") || Spelling.starts_with(".L2::");
}

Relation relationOf(StringRef Spelling) {
  using enum Relation;
  return StringSwitch<Relation>(Spelling)
      .Cases({".eq", ".equ"}, Equal)
      .Cases({".ne", ".neu"}, Unequal)
      .Cases({".lt", ".ltu", ".lo"}, Less)
      .Cases({".le", ".leu", ".ls"}, AtMost)
      .Cases({".gt", ".gtu", ".hi"}, Greater)
      .Cases({".ge", ".geu", ".hs"}, AtLeast)
      .Case(".num", BothNumbers)
      .Case(".nan", EitherNan)
      .Default(None);
}

} // namespace sdc::ptx
