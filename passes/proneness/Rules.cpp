#include "passes/proneness/Rules.h"

#include "support/Json.h"

#include <cmath>

namespace sdc {

static const unsigned char BuiltInRules[] = {
#include "DefaultRules.inc"
};

const Rules &Rules::builtIn() {
  static const Rules Only = [] {
    const Json Given = Json::parse(BuiltInRules, std::end(BuiltInRules) - 1);
    Rules Read;
    for (const RuleRow &Row : RuleRows)
      Read.*Row.Value = Given.at(Row.Name);
    return Read;
  }();
  return Only;
}

std::string Rules::format() const {
  Json All{{"version", 1}};
  for (const RuleRow &Row : RuleRows)
    All[Row.Name] = std::round(1e4 * (this->*Row.Value)) / 1e4;
  return formatJson(All);
}

} // namespace sdc
