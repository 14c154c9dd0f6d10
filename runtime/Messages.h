// Text, and writing it. The runtime avoids stdio's streams, whose locks a
// thread that waits for the GPU may hold.
#ifndef SDCOPT_RUNTIME_MESSAGES_H
#define SDCOPT_RUNTIME_MESSAGES_H

#include "runtime/System.h"

namespace sdcopt_runtime_v2 {

/// Text that is cut off at a length which holds any report.
struct Message {
  enum { Room = 10240 };
  unsigned long Size;
  char Text[Room];

  SDCOPT_FUNCTION __attribute__((format(printf, 2, 3))) void
  add(const char *Format, ...) {
    __builtin_va_list Values;
    __builtin_va_start(Values, Format);
    Size += __builtin_vsnprintf(Text + Size, Room - Size, Format, Values);
    __builtin_va_end(Values);
    if (Size >= Room)
      Size = Room - 1;
  }

  /// Width is that of the whole part. `%f` would follow the program's locale.
  SDCOPT_FUNCTION void addFixed(int Width, double Value, int Decimals) {
    long long Scale = 1;
    for (int Digit = 0; Digit < Decimals; ++Digit)
      Scale *= 10;
    const double Scaled = Value * static_cast<double>(Scale);
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative.
    const long long Units = static_cast<long long>(Scaled + 0.5);
    add("%*lld.%0*lld", Width, Units / Scale, Decimals, Units % Scale);
  }

  /// A member of a JSON object, null if Value is empty. Value is printable.
  SDCOPT_FUNCTION void addMember(const char *Name, const char *Value) {
    add(",\"%s\":%s", Name, *Value ? "\"" : "null");
    for (; *Value; ++Value)
      add("%s%c%s", *Value == '"' || *Value == '\\' ? "\\" : "", *Value,
          Value[1] ? "" : "\"");
  }

  /// One write for each message keeps the ranks of a job from interleaving.
  SDCOPT_FUNCTION bool writeTo(int File) const {
    for (unsigned long Done = 0; Done < Size;) {
      const long Written = sys::writeBytes(File, Text + Done, Size - Done);
      if (Written > 0)
        Done += static_cast<unsigned long>(Written);
      else if (Written == 0 || *sys::errorNumber() != sys::Interrupted)
        return false;
    }
    return true;
  }
};

#define SDCOPT_WARN(...)                                                       \
  do {                                                                         \
    Message Warning = {};                                                      \
    Warning.add("sdcopt: warning: " __VA_ARGS__);                              \
    Warning.writeTo(sys::StandardError);                                       \
  } while (false)

/// Puts '?' for control characters and for what is not UTF-8.
SDCOPT_FUNCTION void makePrintable(char *Text) {
  for (unsigned char *At = reinterpret_cast<unsigned char *>(Text); *At;) {
    const int Size = 1 + (*At >= 0xc0) + (*At >= 0xe0) + (*At >= 0xf0);
    unsigned Code = Size == 1 ? *At : *At & (0xff >> Size);
    int Read = 1;
    for (; Read < Size && At[Read] >> 6 == 2; ++Read)
      Code = Code << 6 | (At[Read] & 0x3f);
    static const unsigned Least[] = {0x20, 0xa0, 0x800, 0x10000};
    static const unsigned Most[] = {0x7e, 0x7ff, 0xffff, 0x10ffff};
    const bool IsSurrogate = Code >> 11 == 0x1b;
    if (Read == Size && Code >= Least[Size - 1] && Code <= Most[Size - 1] &&
        !IsSurrogate)
      At += Size;
    else
      *At++ = '?';
  }
}

/// Whether Call, which returned Status, failed. The first failure is printed.
SDCOPT_FUNCTION bool armingFailed(const char *Call, int Status) {
  static bool Printed;
  if (Status && !__atomic_exchange_n(&Printed, true, __ATOMIC_RELAXED))
    SDCOPT_WARN("cannot arm error reporting: %s failed with code %d; a failed "
                "check will trap its kernel instead of being reported\n",
                Call, Status);
  return Status != 0;
}

} // namespace sdcopt_runtime_v2

#endif
