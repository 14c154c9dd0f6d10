// What a hardened program takes from its environment. It is read once, since
// the program may be changing its variables when a report is due.
#ifndef SDCOPT_RUNTIME_SETTINGS_H
#define SDCOPT_RUNTIME_SETTINGS_H

#include "runtime/Messages.h"

namespace sdcopt_runtime_v2 {

enum {
  DefaultExitCode = 86,
  NoRank = -1,
  DefaultGraceSeconds = 30,
  MostGraceSeconds = 3600
};

struct Settings {
  int ExitCode;
  int Rank;
  bool SelfTest;
  bool Continue;
  char Host[256];
  /// An absolute path, or empty.
  Message Log;
};

/// How the program is warned of its end. Only the copy of the runtime that runs
/// the watcher needs it.
struct Notice {
  /// 0 for none.
  int Signal;
  int GraceSeconds;
};

SDCOPT_FUNCTION Notice &notice() {
  static Notice Only;
  return Only;
}

/// Empty if it is not set.
SDCOPT_FUNCTION const char *readText(const char *Variable) {
  const char *Text = sys::environment(Variable);
  return Text ? Text : "";
}

/// The variable's value if it is a whole number, or else -1.
SDCOPT_FUNCTION int readNumber(const char *Variable) {
  const char *Text = readText(Variable);
  char *End = nullptr;
  const long Value = sys::parseNumber(Text, &End, 10);
  return !*Text || *End || Value >> 31 ? -1 : static_cast<int>(Value);
}

SDCOPT_FUNCTION void ignoreVariable(const char *Variable, const char *Allowed) {
  if (*readText(Variable))
    SDCOPT_WARN("ignoring %s=%.100s: it must be %s\n", Variable,
                readText(Variable), Allowed);
}

SDCOPT_FUNCTION int readRank() {
  // The innermost launcher first: srun may start mpirun, and either torchrun.
  static const char *const Variables[] = {"RANK",
                                          "OMPI_COMM_WORLD_RANK",
                                          "MV2_COMM_WORLD_RANK",
                                          "PMI_RANK",
                                          "PMIX_RANK",
                                          "PALS_RANKID",
                                          "FLUX_TASK_RANK",
                                          "SLURM_PROCID",
                                          nullptr};
  int Rank = NoRank;
  for (int At = 0; Variables[At] && Rank == NoRank; ++At)
    Rank = readNumber(Variables[At]);
  return Rank;
}

/// Adds what the `%` at Pattern stands for, and gives the length of that code,
/// or 0 if it stands for nothing.
SDCOPT_FUNCTION int expandCode(const char *Pattern, Message &Into) {
  if (Pattern[1] == 'p') {
    Into.add("%d", sys::processId());
    return 2;
  }
  if (Pattern[1] == 'h' || Pattern[1] == '%') {
    char Host[sizeof(Settings().Host)] = {};
    sys::hostName(Host, sizeof Host - 1);
    makePrintable(Host);
    Into.add("%s", Pattern[1] == 'h' ? Host : "%");
    return 2;
  }
  const char *End = __builtin_strchr(Pattern, '}');
  if (Pattern[1] != 'q' || Pattern[2] != '{' || !End)
    return 0;
  const int Length = static_cast<int>(End + 1 - Pattern);
  Message Name = {};
  Name.add("%.*s", Length - 4, Pattern + 3);
  const char *Value = sys::environment(Name.Text);
  if (!Value)
    return 0;
  Into.add("%s", Value);
  return Length;
}

SDCOPT_FUNCTION void readPath(const char *Variable, Message &Into) {
  Into.Size = 0;
  for (const char *At = readText(Variable); *At;) {
    const int Length = *At == '%' ? expandCode(At, Into) : 0;
    if (!Length && *At == '%')
      SDCOPT_WARN("%s: cannot expand the start of \"%.100s\", so it stays "
                  "in the name; use %%p, %%h, %%%%, or %%q{VAR} with VAR set\n",
                  Variable, At);
    if (!Length)
      Into.add("%c", *At++);
    At += Length;
  }
  // The program may change its folder before the first report.
  Message Whole = {};
  if (Into.Size && *Into.Text != '/' &&
      sys::workingFolder(Whole.Text, Message::Room)) {
    Whole.Size = __builtin_strlen(Whole.Text);
    Whole.add("/%s", Into.Text);
    Into = Whole;
  }
}

SDCOPT_FUNCTION int readSignal() {
  // By number. The rest cannot be caught, or do not ask a program to stop.
  static const char *const Names[] = {
      "", "SIGHUP", "SIGINT",  "SIGQUIT", "",        "", "SIGABRT", "",
      "", "",       "SIGUSR1", "",        "SIGUSR2", "", "SIGALRM", "SIGTERM"};
  const char *Text = readText("SDC_SIGNAL");
  for (int Number = 1; Number <= sys::Terminate; ++Number)
    if (*Names[Number] && (!sys::compareCaseless(Text, Names[Number]) ||
                           !sys::compareCaseless(Text, Names[Number] + 3)))
      return Number;
  const int Number = readNumber("SDC_SIGNAL");
  if (Number >= 1 && Number <= sys::LastSignal)
    return Number;
  ignoreVariable("SDC_SIGNAL", "a signal's number, or a name such as USR1");
  return sys::Terminate;
}

SDCOPT_FUNCTION void readNotice() {
  notice().Signal = readSignal();
  int &Grace = notice().GraceSeconds = readNumber("SDC_GRACE");
  if (Grace < 0 || Grace > MostGraceSeconds) {
    ignoreVariable("SDC_GRACE", "whole seconds, from 0 to 3600");
    Grace = DefaultGraceSeconds;
  }
}

SDCOPT_FUNCTION void readSettings(Settings &Into) {
  Into.ExitCode = readNumber("SDC_EXIT_CODE");
  if (Into.ExitCode < 1 || Into.ExitCode > 255) {
    ignoreVariable("SDC_EXIT_CODE", "from 1 to 255");
    Into.ExitCode = DefaultExitCode;
  }
  Into.SelfTest = readNumber("SDC_SELFTEST") == 1;
  if (!Into.SelfTest && readNumber("SDC_SELFTEST") != 0)
    ignoreVariable("SDC_SELFTEST", "0 or 1");
  const char *Action = readText("SDC_ON_ERROR");
  Into.Continue = !__builtin_strcmp(Action, "continue");
  if (!__builtin_strcmp(Action, "signal"))
    readNotice();
  else if (!Into.Continue && __builtin_strcmp(Action, "abort") != 0 &&
           __builtin_strcmp(Action, "repair") != 0)
    ignoreVariable("SDC_ON_ERROR", "abort, signal, repair or continue");
  Into.Rank = readRank();
  sys::hostName(Into.Host, sizeof Into.Host - 1);
  makePrintable(Into.Host);
  readPath("SDC_LOG", Into.Log);
}

} // namespace sdcopt_runtime_v2

#endif
