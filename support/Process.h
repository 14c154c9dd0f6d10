// Child processes, started from argument vectors and never through a shell.
#ifndef SDCOPT_SUPPORT_PROCESS_H
#define SDCOPT_SUPPORT_PROCESS_H

#include "support/Error.h"

#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <sys/types.h>
#include <utility>
#include <vector>

namespace sdc {

struct Command {
  /// The program, looked up in PATH if it has no slash, and its arguments.
  std::vector<std::string> Arguments;
  /// Set on top of this process's environment.
  std::map<std::string, std::string> Environment;
  /// Descriptors for the child's standard streams; -1 inherits ours.
  int Input = -1, Output = -1, Errors = -1;
};

/// A running child. One that still runs is killed when this is destroyed.
class Child {
public:
  static llvm::Expected<Child> start(const Command &What);
  Child(Child &&Other) noexcept
      : Id(std::exchange(Other.Id, 0)), Status(Other.Status) {}
  Child &operator=(Child &&) = delete;
  ~Child();

  /// The exit status, or 128 plus the signal that ended it.
  int wait();
  /// As wait(), if the child has ended.
  std::optional<int> poll();
  void signal(int Number) const;
  pid_t id() const { return Id; }

private:
  explicit Child(pid_t Id) : Id(Id) {}
  std::optional<int> reap(int Flags);
  pid_t Id;
  std::optional<int> Status;
};

/// A child that is talked to line by line, over its standard input and output.
class Dialogue {
public:
  static llvm::Expected<Dialogue> start(Command What);
  Dialogue(Dialogue &&Other) noexcept
      : Running(std::move(Other.Running)),
        Socket(std::exchange(Other.Socket, -1)) {}
  Dialogue &operator=(Dialogue &&) = delete;
  ~Dialogue();

  void writeLine(llvm::StringRef Line) const;
  void endInput() const;
  /// Nothing once its output has ended.
  std::optional<std::string> readLine() const;
  int wait() { return Running.wait(); }

private:
  Dialogue(Child Running, int Socket)
      : Running(std::move(Running)), Socket(Socket) {}
  Child Running;
  int Socket;
};

/// A signal handler sets this, to the signal's number. A child that is being
/// waited for is then killed, and capture() fails.
inline volatile std::sig_atomic_t StopSignal = 0;

struct Captured {
  int Status = 0;
  std::string Output, Errors;
};

/// Runs a command to its end and keeps what it printed.
llvm::Expected<Captured> capture(Command What);

/// The program Name in one of Folders, or else in PATH.
std::optional<std::string>
findProgram(llvm::StringRef Name, const std::vector<std::string> &Folders = {});

} // namespace sdc

#endif
