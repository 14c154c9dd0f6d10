#include "support/Process.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <csignal>
#include <cstring>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace sdc {

static std::vector<char *> pointersTo(std::vector<std::string> &Strings) {
  std::vector<char *> Pointers;
  Pointers.reserve(Strings.size() + 1);
  for (std::string &S : Strings)
    Pointers.push_back(S.data());
  Pointers.push_back(nullptr);
  return Pointers;
}

Expected<Child> Child::start(const Command &What) {
  std::vector<std::string> Arguments = What.Arguments, Environment;
  for (char **Entry = environ; *Entry; ++Entry)
    if (!What.Environment.contains(StringRef(*Entry).split('=').first.str()))
      Environment.emplace_back(*Entry);
  for (const auto &[Name, Value] : What.Environment)
    Environment.push_back((Twine(Name) + "=" + Value).str());

  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  const int Streams[] = {What.Input, What.Output, What.Errors};
  for (int Stream = 0; Stream < 3; ++Stream)
    if (Streams[Stream] >= 0)
      posix_spawn_file_actions_adddup2(&Actions, Streams[Stream], Stream);
  pid_t Id = 0;
  const int Code = posix_spawnp(&Id, Arguments.front().c_str(), &Actions,
                                nullptr, pointersTo(Arguments).data(),
                                pointersTo(Environment).data());
  posix_spawn_file_actions_destroy(&Actions);
  if (Code)
    return fail("cannot run " + Arguments.front() + ": " + strerror(Code));
  return Child(Id);
}

Child::~Child() {
  if (!Id || Status)
    return;
  signal(SIGKILL);
  wait();
}

std::optional<int> Child::reap(int Flags) {
  while (!Status) {
    if (StopSignal && !Flags)
      signal(SIGKILL);
    int Raw = 0;
    const pid_t Ended = waitpid(Id, &Raw, Flags);
    if (Ended == 0)
      break;
    if (Ended > 0)
      Status = WIFSIGNALED(Raw) ? 128 + WTERMSIG(Raw) : WEXITSTATUS(Raw);
    else if (errno != EINTR)
      Status = 127;
  }
  return Status;
}

int Child::wait() { return *reap(0); }

std::optional<int> Child::poll() { return reap(WNOHANG); }

void Child::signal(int Number) const {
  if (Id && !Status)
    kill(Id, Number);
}

Expected<Dialogue> Dialogue::start(Command What) {
  // Unlike a pipe, a socket can be written without risking SIGPIPE.
  int Ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends) != 0)
    return fail("cannot talk to " + What.Arguments.front() + ": " +
                strerror(errno));
  What.Input = What.Output = Ends[1];
  Expected<Child> Started = Child::start(What);
  close(Ends[1]);
  if (Started)
    return Dialogue(std::move(*Started), Ends[0]);
  close(Ends[0]);
  return Started.takeError();
}

Dialogue::~Dialogue() {
  if (Socket >= 0)
    close(Socket);
}

void Dialogue::writeLine(StringRef Line) const {
  const std::string Text = Line.str() + "\n";
  send(Socket, Text.data(), Text.size(), MSG_NOSIGNAL);
}

void Dialogue::endInput() const { shutdown(Socket, SHUT_WR); }

std::optional<std::string> Dialogue::readLine() const {
  std::string Line;
  for (char C = 0; read(Socket, &C, 1) == 1; Line += C)
    if (C == '\n')
      return Line;
  return std::nullopt;
}

static std::string contentsOf(int Descriptor) {
  std::string Text;
  char Buffer[1 << 16];
  for (ssize_t Got = 0;
       (Got = pread(Descriptor, Buffer, sizeof Buffer, Text.size())) > 0;)
    Text.append(Buffer, Got);
  return Text;
}

Expected<Captured> capture(Command What) {
  if (StopSignal)
    return fail("interrupted");
  // Memory files, unlike pipes, never block the child.
  What.Output = memfd_create("output", MFD_CLOEXEC);
  What.Errors = memfd_create("errors", MFD_CLOEXEC);
  const scope_exit Close([&] {
    close(What.Output);
    close(What.Errors);
  });
  if (What.Output < 0 || What.Errors < 0)
    return fail("cannot capture the output of " + What.Arguments.front() +
                ": " + strerror(errno));
  SDC_TRY(Running, Child::start(What));
  const int Status = Running.wait();
  if (StopSignal)
    return fail("interrupted");
  return Captured{Status, contentsOf(What.Output), contentsOf(What.Errors)};
}

std::optional<std::string>
findProgram(StringRef Name, const std::vector<std::string> &Folders) {
  for (const std::string &Folder : Folders)
    if (std::string Path = (Folder + "/" + Name).str();
        sys::fs::can_execute(Path))
      return Path;
  if (ErrorOr<std::string> Path = sys::findProgramByName(Name))
    return *Path;
  return std::nullopt;
}

} // namespace sdc
