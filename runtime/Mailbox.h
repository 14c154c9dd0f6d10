// What the device error handler and the host runtime agree on. This text is
// pasted into users' translation units, so it includes nothing.
#ifndef SDCOPT_RUNTIME_MAILBOX_H
#define SDCOPT_RUNTIME_MAILBOX_H

/// Each hardened module's `.global .u64`: the mailbox's device address, or 0.
#define SDCOPT_MAILBOX_SYMBOL "__sdcopt_mailbox"
/// Each hardened module's two 32-bit words. The first stays 0. The second is
/// what a clean signature must equal, so setting it makes every check fail.
#define SDCOPT_WORDS_SYMBOL "__sdcopt_words"
/// The device error handler.
#define SDCOPT_HANDLER_SYMBOL "__sdcopt_fail"

namespace sdcopt_runtime_v1 {

enum { MailboxMagic = 0x53444331, MailboxTextBytes = 4056 };
enum MailboxState { MailboxEmpty, MailboxClaimed, MailboxFull };

/// One page of mapped host memory. The first failing thread claims it, fills
/// it, and waits for the host to end the process.
struct Mailbox {
  unsigned Magic;
  unsigned State;
  unsigned Block[3];
  unsigned Thread[3];
  unsigned Multiprocessor;
  /// In the source file, or 0 if it is unknown.
  unsigned Line;
  /// The demangled kernel, a zero, the source file, a zero.
  char Text[MailboxTextBytes];
};

} // namespace sdcopt_runtime_v1

#endif
