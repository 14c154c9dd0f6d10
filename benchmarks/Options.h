// The command line that all benchmark programs share.
#ifndef SDCOPT_BENCHMARKS_OPTIONS_H
#define SDCOPT_BENCHMARKS_OPTIONS_H

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace bench {

struct Options {
  bool TimingSize = false;
  bool Paced = false;
  uint64_t Seed = 1;

  /// Ends the program with status 2 at a bad flag.
  Options(int Argc, char **Argv) {
    for (int I = 1; I < Argc; ++I) {
      if (parse(Argv[I]))
        continue;
      std::fprintf(stderr,
                   "bad flag '%s'\nusage: %s [--size=timing|campaign] "
                   "[--seed=N] [--paced]\n",
                   Argv[I], Argv[0]);
      std::exit(2);
    }
  }

private:
  bool parse(const char *Flag) {
    if (!std::strcmp(Flag, "--size=timing"))
      TimingSize = true;
    else if (!std::strcmp(Flag, "--size=campaign"))
      TimingSize = false;
    else if (!std::strcmp(Flag, "--paced"))
      Paced = true;
    else
      return !std::strncmp(Flag, "--seed=", 7) && parseSeed(Flag + 7);
    return true;
  }

  bool parseSeed(const char *Digits) {
    // strtoull alone would accept a sign, spaces, or nothing at all.
    if (*Digits < '0' || *Digits > '9')
      return false;
    char *End = nullptr;
    errno = 0;
    Seed = std::strtoull(Digits, &End, 10);
    return errno == 0 && *End == '\0';
  }
};

} // namespace bench

#endif
