// The environment variables that a hardened program obeys.
#ifndef SDCOPT_RUNTIME_SETTINGS_H
#define SDCOPT_RUNTIME_SETTINGS_H

#include "runtime/System.h"

namespace sdcopt_runtime_v1 {

enum { DefaultExitCode = 86 };

struct Settings {
  int ExitCode;
  bool SelfTest;
};

/// The variable's value, if it is a whole number from 1 to Most.
SDCOPT_FUNCTION int readNumber(const char *Variable, int Most, int Otherwise) {
  const char *Text = sys::environment(Variable);
  if (!Text)
    return Otherwise;
  char *End = nullptr;
  const long Value = sys::parseNumber(Text, &End, 10);
  return *End || Value < 1 || Value > Most ? Otherwise
                                           : static_cast<int>(Value);
}

SDCOPT_FUNCTION Settings readSettings() {
  const Settings Read = {readNumber("SDC_EXIT_CODE", 255, DefaultExitCode),
                         readNumber("SDC_SELFTEST", 1, 0) == 1};
  return Read;
}

} // namespace sdcopt_runtime_v1

#endif
