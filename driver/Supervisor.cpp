#include "driver/Supervisor.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace sdc::driver {

Supervisor::Supervisor() {
  for (const int Number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM}) {
    // One that is ignored, as under nohup, stays so for us and for nvcc.
    struct sigaction Action = {};
    sigaction(Number, nullptr, &Action);
    if (Action.sa_handler != SIG_IGN)
      Handled.push_back(Number);
  }
  struct sigaction Action = {};
  Action.sa_handler = [](int Caught) { StopSignal = Caught; };
  for (const int Number : Handled)
    sigaction(Number, &Action, nullptr);
}

/// Nothing for a link or a device, which are not ours to remove.
static std::optional<sys::TimePoint<>> whenWritten(const std::string &Path) {
  sys::fs::file_status Status;
  if (sys::fs::status(Path, Status, /*follow=*/false) ||
      !sys::fs::is_regular_file(Status))
    return std::nullopt;
  return Status.getLastModificationTime();
}

void Supervisor::guardOutputs(const std::vector<std::string> &Paths) {
  for (const std::string &Path : Paths)
    Outputs[Path] = whenWritten(Path);
}

Supervisor::~Supervisor() {
  // nvcc's steps write in place, and make takes half of a file for a new one.
  if (StopSignal)
    for (const auto &[Path, Before] : Outputs)
      if (const auto Now = whenWritten(Path); Now && Now != Before)
        unlink(Path.c_str());
  for (const int Number : Handled)
    std::signal(Number, SIG_DFL);
  if (StopSignal)
    std::raise(StopSignal);
}

bool Supervisor::wasInterrupted() const { return StopSignal != 0; }

static std::vector<pid_t> descendants() {
  std::multimap<pid_t, pid_t> Children;
  std::error_code Code;
  for (sys::fs::directory_iterator Entry("/proc", Code), End;
       Entry != End && !Code; Entry.increment(Code)) {
    pid_t Id = 0, Parent = 0;
    if (!to_integer(sys::path::filename(Entry->path()), Id))
      continue;
    const auto Stat = MemoryBuffer::getFileAsStream(Entry->path() + "/stat");
    if (!Stat)
      continue;
    // It reads "ID (NAME) STATE PARENT ...".
    const StringRef State = (*Stat)->getBuffer().rsplit(") ").second;
    if (to_integer(State.split(' ').second.split(' ').first, Parent))
      Children.emplace(Parent, Id);
  }
  std::vector<pid_t> Found = {getpid()};
  for (size_t At = 0; At < Found.size(); ++At)
    for (const auto &Link : make_range(Children.equal_range(Found[At])))
      Found.push_back(Link.second);
  Found.erase(Found.begin());
  return Found;
}

// nvcc does not pass signals on to its steps. A process group of its own would
// reach them, but would cut the build off from the terminal's job control.
static std::vector<pid_t> stopDescendants() {
  constexpr int Rounds = 500, PoliteRounds = 400, RoundMicroseconds = 10'000;
  std::vector<pid_t> Told;
  for (int Round = 0; Round < Rounds; ++Round) {
    for (const pid_t Id : descendants()) {
      if (Round >= PoliteRounds) {
        kill(Id, SIGKILL);
      } else if (!is_contained(Told, Id)) {
        kill(Id, StopSignal == SIGPIPE ? SIGTERM : StopSignal);
        Told.push_back(Id);
      }
    }
    usleep(RoundMicroseconds);
    pid_t Ended = 0;
    while ((Ended = waitpid(-1, nullptr, WNOHANG)) > 0) {
    }
    if (Ended < 0 && errno == ECHILD)
      break;
  }
  return Told;
}

// nvcc names its temporary files after its process, and leaves some when it is
// stopped. A TMPDIR of our own would catch them, but end up in debug info.
static void removeLeftovers(ArrayRef<pid_t> Stopped) {
  SmallString<128> Folder;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Folder);
  std::error_code Code;
  for (sys::fs::directory_iterator File(Folder, Code), End;
       File != End && !Code; File.increment(Code)) {
    StringRef Name = sys::path::filename(File->path());
    pid_t Owner = 0;
    if (Name.consume_front("tmpxft_") && !Name.consumeInteger(16, Owner) &&
        is_contained(Stopped, Owner))
      unlink(File->path().c_str());
  }
}

/// Prints the whole lines that have arrived; Pending keeps the rest.
static void relay(int From, std::string &Pending,
                  const Supervisor::LineFilter &Filter) {
  char Buffer[1 << 14];
  for (ssize_t Got = 0; (Got = read(From, Buffer, sizeof Buffer)) > 0;)
    Pending.append(Buffer, Got);
  size_t Start = 0;
  for (size_t End = 0; (End = Pending.find('\n', Start)) != std::string::npos;
       Start = End + 1)
    errs() << Filter(StringRef(Pending).slice(Start, End + 1));
  Pending.erase(0, Start);
}

Expected<int> Supervisor::run(Command What, const LineFilter &Filter) {
  if (StopSignal)
    return 128 + StopSignal;
  int Pipe[2] = {-1, -1};
  if (Filter && (pipe2(Pipe, O_CLOEXEC) || fcntl(Pipe[0], F_SETFL, O_NONBLOCK)))
    return fail(Twine("cannot create a pipe: ") + std::strerror(errno));
  const scope_exit Close([&] {
    for (const int End : Pipe)
      if (End >= 0)
        close(End);
  });
  What.Errors = Pipe[1];
  // Steps that outlive nvcc become our children, so they can still be found.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  SDC_TRY(Running, Child::start(What));

  constexpr int PollMilliseconds = 5;
  std::string Pending;
  std::optional<int> Status;
  while (!Status && !StopSignal) {
    pollfd Errors = {Pipe[0], POLLIN, 0};
    poll(&Errors, 1, PollMilliseconds);
    Status = Running.poll();
    if (Filter)
      relay(Pipe[0], Pending, Filter);
  }
  errs() << Pending;
  if (!StopSignal)
    return *Status;
  // After Ctrl-C, nvcc may be gone already.
  std::vector<pid_t> Stopped = stopDescendants();
  Stopped.push_back(Running.id());
  removeLeftovers(Stopped);
  // It has been reaped; this only keeps its number from being signalled again.
  Running.poll();
  return 128 + StopSignal;
}

Error become(std::vector<std::string> Arguments) {
  std::vector<char *> Pointers(Arguments.size() + 1);
  transform(Arguments, Pointers.begin(),
            [](std::string &Word) { return Word.data(); });
  execvp(Pointers.front(), Pointers.data());
  return fail("cannot run " + Arguments.front() + ": " + std::strerror(errno));
}

} // namespace sdc::driver
