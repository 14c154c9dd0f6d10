// The constants of the rules that trace a flip. `sdctool fit-rules` finds them.
#ifndef SDCOPT_PASSES_PRONENESS_RULES_H
#define SDCOPT_PASSES_PRONENESS_RULES_H

#include <string>

namespace sdc {

struct Rules {
#define SDC_RULE(Id, Name, Least, Most) float Id = 0;
#include "passes/proneness/Rules.def"

  static const Rules &builtIn();
  std::string format() const;
};

struct RuleRow {
  float Rules::*Value;
  const char *Name;
  double Least, Most;
};

inline constexpr RuleRow RuleRows[] = {
#define SDC_RULE(Id, Name, Least, Most) {&Rules::Id, Name, Least, Most},
#include "passes/proneness/Rules.def"
};

} // namespace sdc

#endif
