#include "jit/Hardener.h"

#include "jit/Images.h"
#include "jit/Protocol.h"
#include "jit/Telling.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace sdc::jit {

namespace {
/// Unlike a pipe, it needs nobody to drain it, and it leaves nothing behind.
class MemoryFile {
public:
  MemoryFile() {
    // The program may have closed a standard stream, whose number it would get.
    const int First = memfd_create("sdcopt", MFD_CLOEXEC);
    Number = fcntl(First, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(First);
  }
  MemoryFile(const MemoryFile &) = delete;
  ~MemoryFile() { close(Number); }

  std::string contents() const {
    return contentsOf(("/proc/self/fd/" + std::to_string(Number)).c_str());
  }

  int Number;
};
} // namespace

/// Gives an error number, or 0 once the child has ended.
static int runToEnd(std::vector<std::string> Words,
                    const MemoryFile (&Streams)[3]) {
  std::vector<char *> Arguments(Words.size() + 1);
  std::ranges::transform(Words, Arguments.begin(),
                         [](std::string &Word) { return Word.data(); });
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  for (int Stream = 0; Stream < 3; ++Stream)
    posix_spawn_file_actions_adddup2(&Actions, Streams[Stream].Number, Stream);
  // The child waits for ptxas, which it could not if it ignored SIGCHLD too.
  sigset_t Reset;
  sigemptyset(&Reset);
  sigaddset(&Reset, SIGCHLD);
  posix_spawnattr_t How;
  posix_spawnattr_init(&How);
  posix_spawnattr_setsigdefault(&How, &Reset);
  posix_spawnattr_setflags(&How, POSIX_SPAWN_SETSIGDEF);
  pid_t Child = 0;
  const int Error = posix_spawn(&Child, Arguments.front(), &Actions, &How,
                                Arguments.data(), environ);
  posix_spawn_file_actions_destroy(&Actions);
  posix_spawnattr_destroy(&How);
  // The program may reap its children itself, so only the output counts.
  while (!Error && waitpid(Child, nullptr, 0) < 0 && errno == EINTR) {
  }
  return Error;
}

Hardening hardenPtx(std::string_view Ptx, const Recipe &How) {
  const char *Folder = std::getenv(FolderVariable);
  if (!Folder)
    return {"", std::string(FolderVariable) + " has been unset"};
  std::vector<std::string> Words = {std::string(Folder) + "/" + LibraryStandIn,
                                    How.Release, fileOf(How.Compiler),
                                    How.Source};
  Words.insert(Words.end(), How.Flags.begin(), How.Flags.end());
  const MemoryFile Streams[3];
  if (pwrite(Streams[0].Number, Ptx.data(), Ptx.size(), 0) !=
      static_cast<ssize_t>(Ptx.size()))
    return {"", std::string("cannot pass its PTX on: ") + std::strerror(errno)};
  if (const int Error = runToEnd(Words, Streams))
    return {"", "cannot run " + Words.front() + ": " + std::strerror(Error)};

  std::string Output = Streams[1].contents(), Cause = Streams[2].contents();
  if (isCubin(Output) && cubinAt(Output.data()).size() <= Output.size())
    return {std::move(Output)};
  constexpr std::string_view Heading = "sdcopt-ptxas: error: ";
  if (const size_t At = Cause.find(Heading); At != Cause.npos)
    Cause.erase(0, At + Heading.size());
  Cause.erase(Cause.find_last_not_of('\n') + 1);
  return {"", Cause.empty() ? "sdcopt-ptxas ended without a word" : Cause,
          Output == StopWord};
}

std::string releaseOf(Provider From, const char *Function) {
  int Major = 0, Minor = 0;
  if (void *Ask = realFunction(From, Function))
    reinterpret_cast<int (*)(int *, int *)>(Ask)(&Major, &Minor);
  return Major ? std::to_string(Major) + "." + std::to_string(Minor) : "";
}

/// Without its dashes; and what follows `=` or a blank.
static std::pair<std::string, std::string> splitOption(std::string Option) {
  Option.erase(0, Option.find_first_not_of("- "));
  const size_t End = Option.find_first_of("= ");
  return {Option.substr(0, End),
          End == Option.npos ? "" : Option.substr(End + 1)};
}

static void addWords(const std::string &Text, std::vector<std::string> &Words) {
  for (size_t At = 0; (At = Text.find_first_not_of(", ", At)) != Text.npos;) {
    const size_t End = Text.find_first_of(", ", At);
    Words.push_back(Text.substr(At, End - At));
    At = End;
  }
}

std::vector<std::string>
ptxasFlagsFor(const std::vector<std::string> &Options) {
  std::vector<std::string> Flags;
  std::string Architecture, Registers;
  bool Fuses = true, IsRelocatable = false, Debugs = false, HasLines = false;
  for (size_t At = 0; At < Options.size(); ++At) {
    const auto Option = splitOption(Options[At]);
    const auto Is = [&](std::initializer_list<std::string_view> Names) {
      return std::ranges::count(Names, Option.first) > 0;
    };
    const auto Value = [&] {
      return Option.second.empty() && At + 1 < Options.size() ? Options[++At]
                                                              : Option.second;
    };
    const auto IsOn = [&] {
      const std::string Text = Value();
      return Text != "false" && Text != "0";
    };
    if (Is({"arch", "gpu-architecture"}))
      Architecture = Value();
    else if (Is({"maxrregcount"}))
      Registers = Value();
    else if (Is({"fmad", "fma"}))
      Fuses = IsOn();
    else if (Is({"rdc", "relocatable-device-code"}))
      IsRelocatable = IsOn();
    else if (Is({"dc", "device-c", "dw", "device-w"}))
      IsRelocatable = Is({"dc", "device-c"});
    else if (Is({"G", "g", "device-debug"}))
      Debugs = true;
    else if (Is({"lineinfo", "generate-line-info"}))
      HasLines = true;
    else if (Is({"ewp", "extensible-whole-program"}))
      Flags.emplace_back("-ewp");
    else if (Is({"O0", "O1", "O2"}))
      Flags.push_back("-" + Option.first);
    else if (Is({"Xptxas", "ptxas-options"}))
      addWords(Value(), Flags);
  }
  Flags.push_back("-arch=" + Architecture);
  if (!Registers.empty() && Registers != "0")
    Flags.push_back("--maxrregcount=" + Registers);
  if (!Fuses)
    Flags.emplace_back("--fmad=false");
  if (IsRelocatable)
    Flags.emplace_back("--compile-only");
  if (Debugs)
    addWords("-g --dont-merge-basicblocks --return-at-end", Flags);
  else if (HasLines)
    Flags.emplace_back("-lineinfo");
  return Flags;
}

bool goesOnWithout(const Hardening &Failed,
                   const std::vector<std::string> &Kernels) {
  if (Failed.MustStop)
    warnOnce("a compilation fails under --sdc-strict: " + Failed.Cause);
  else if (Kernels.empty())
    warnOnce("device functions run unprotected: " + Failed.Cause);
  else
    warnOfPlain(Kernels, Failed.Cause);
  return !Failed.MustStop;
}

} // namespace sdc::jit
