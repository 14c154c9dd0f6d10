// How a budget is written: in SDC_BUDGET, the C API and `--sdc-run-budget`.
#ifndef SDCOPT_RUNTIME_BUDGETTEXT_H
#define SDCOPT_RUNTIME_BUDGETTEXT_H

#include "runtime/System.h"

namespace sdcopt_runtime_v2 {

#define SDCOPT_BUDGET_FORMS "a share such as 2%, a ratio such as 1.02, or 0"

SDCOPT_FUNCTION const char *skipBlanks(const char *Text) {
  return Text + __builtin_strspn(Text, " \t\r\n");
}

/// The share of kernel time that Text allows; negative if it is unclear. strtod
/// would follow the program's locale.
SDCOPT_FUNCTION double parseBudget(const char *Text) {
  enum { MostDigits = 18 };
  double Value = 0, Scale = 0;
  int Digits = 0;
  for (Text = skipBlanks(Text);; ++Text) {
    if (*Text >= '0' && *Text <= '9') {
      Value = 10 * Value + (*Text - '0');
      Scale *= 10;
      ++Digits;
    } else if ((*Text == '.' || *Text == ',') && Scale < 1) {
      Scale = 1;
    } else {
      break;
    }
  }
  Value /= Scale < 1 ? 1 : Scale;
  Text = skipBlanks(Text);
  const bool IsShare = *Text == '%';
  if (!Digits || Digits > MostDigits ||
      *skipBlanks(Text + (IsShare || *Text == 'x' || *Text == 'X')))
    return -1;
  if (IsShare || Value <= 0)
    return Value / 100;
  return Value >= 1 && Value < 2 ? Value - 1 : -1;
}

} // namespace sdcopt_runtime_v2

#endif
