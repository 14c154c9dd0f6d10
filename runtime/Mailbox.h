// What the device error handler and the host runtime agree on. This text is
// pasted into users' translation units, so it includes nothing.
#ifndef SDCOPT_RUNTIME_MAILBOX_H
#define SDCOPT_RUNTIME_MAILBOX_H

/// Each hardened module's `.global .u64`: the mailbox's device address, or 0.
#define SDCOPT_MAILBOX_SYMBOL "__sdcopt_mailbox"
/// Each hardened module's two 32-bit words. The first stays 0. The second is
/// what a clean signature must equal, so setting it makes every check fail.
#define SDCOPT_WORDS_SYMBOL "__sdcopt_words"
/// The same in global memory, for a module that must leave the constant bank to
/// the program. The two have different names, since both may meet in one link.
#define SDCOPT_GLOBAL_WORDS_SYMBOL "__sdcopt_global_words"
/// Every module that sdcopt has seen has this variable.
#define SDCOPT_MARK_SYMBOL "__sdcopt_mark"
/// The device error handler.
#define SDCOPT_HANDLER_SYMBOL "__sdcopt_fail"
/// A host symbol: the link has no code but ours that touches a graph's
/// instance.
#define SDCOPT_SEES_GRAPHS_SYMBOL "__sdcopt_sees_graphs"

namespace sdcopt_runtime_v1 {

enum { MailboxMagic = 0x53444331, MailboxPlaces = 8, PlaceTextBytes = 4028 };

/// Where one check failed.
struct Place {
  /// Counts the mailbox's places from 1. It is written last.
  unsigned Number;
  unsigned Block[3];
  unsigned Thread[3];
  unsigned Multiprocessor;
  /// In the source file, or 0 if it is unknown.
  unsigned Line;
  /// The demangled kernel, a zero, the source file, a zero.
  char Text[PlaceTextBytes];
};

/// Mapped host memory. The device's atomics are not atomic for the host, so the
/// two write to different cache lines.
struct Mailbox {
  // The host writes these.
  unsigned Magic;
  /// Each kernel fills one place until the host changes this. It starts at 1.
  unsigned Burst;
  /// The number of places that the host has read.
  unsigned Taken;
  /// If this is 0, a failing thread waits for the host to end the process.
  unsigned Continue;
  /// Unless this is 0, it waits without limit.
  unsigned Held;
  char RestOfHostLine[108];

  // The device writes these.
  long long Failures;
  /// The number of places that it has begun to fill.
  unsigned Claimed;
  /// The multiprocessor of the last block that was repaired, plus 1.
  unsigned Culprit;
  /// The failures that were repaired. Each is counted here first.
  long long Repaired;
  char RestOfDeviceLine[104];
  /// A ring.
  Place Places[MailboxPlaces];
};

} // namespace sdcopt_runtime_v1

#endif
