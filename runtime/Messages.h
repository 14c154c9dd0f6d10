// What the host runtime prints. It avoids stdio's streams, whose locks a thread
// that waits for the GPU may hold.
#ifndef SDCOPT_RUNTIME_MESSAGES_H
#define SDCOPT_RUNTIME_MESSAGES_H

#include "runtime/Mailbox.h"
#include "runtime/System.h"

namespace sdcopt_runtime_v1 {

/// One write for each message keeps the ranks of a job from interleaving.
SDCOPT_FUNCTION void printMessage(const char *Text) {
  for (unsigned long Left = __builtin_strlen(Text); Left;) {
    const long Written = sys::writeBytes(sys::StandardError, Text, Left);
    if (Written > 0) {
      Text += Written;
      Left -= static_cast<unsigned long>(Written);
    } else if (Written == 0 || *sys::errorNumber() != sys::Interrupted) {
      return;
    }
  }
}

SDCOPT_FUNCTION void printDetection(const Mailbox &Box, bool IsFull,
                                    bool SelfTest) {
  const char *Note = SelfTest ? " (self-test, forced by SDC_SELFTEST=1)" : "";
  // The device that wrote the text is faulty, so its zeros may be missing.
  char Kernel[MailboxTextBytes + 2] = {};
  __builtin_memcpy(Kernel, Box.Text, MailboxTextBytes);
  const char *Source = Kernel + __builtin_strlen(Kernel) + 1;

  char Line[16] = {};
  if (Box.Line)
    __builtin_snprintf(Line, sizeof Line, ":%u", Box.Line);

  char Text[MailboxTextBytes + 512];
  __builtin_snprintf(Text, sizeof Text,
                     IsFull ? "sdcopt: silent data corruption detected%s\n"
                              "  kernel: %s\n"
                              "  source: %s%s\n"
                              "  block:  (%u,%u,%u)\n"
                              "  thread: (%u,%u,%u)\n"
                              "  SM:     %u\n"
                            : "sdcopt: silent data corruption detected%s\n"
                              "  the device stopped before it said where\n",
                     Note, Kernel, Source, Line, Box.Block[0], Box.Block[1],
                     Box.Block[2], Box.Thread[0], Box.Thread[1], Box.Thread[2],
                     Box.Multiprocessor);
  printMessage(Text);
}

/// Whether Call, which returned Status, failed. The first failure is printed.
SDCOPT_FUNCTION bool armingFailed(const char *Call, int Status) {
  static bool Printed;
  if (Status && !__atomic_exchange_n(&Printed, true, __ATOMIC_RELAXED)) {
    char Text[256];
    __builtin_snprintf(Text, sizeof Text,
                       "sdcopt: warning: cannot arm error reporting: %s failed "
                       "with code %d; a failed check will trap its kernel "
                       "instead of ending the program\n",
                       Call, Status);
    printMessage(Text);
  }
  return Status != 0;
}

} // namespace sdcopt_runtime_v1

#endif
