#include "measure/KernelTimes.h"

#include "injector/Launcher.h"
#include "measure/timer/Protocol.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

using namespace llvm;

namespace sdc {

static KernelTime operator+(KernelTime A, KernelTime B) {
  return {A.Launches + B.Launches, A.Seconds + B.Seconds};
}

KernelTime KernelRuns::total() const {
  return of(Version::Twins) + of(Version::Uncapped) + of(Version::Plain) +
         of(Version::Rehearsed);
}

KernelTime TimedRun::total() const {
  KernelTime Sum;
  for (const KernelRuns &Runs : make_second_range(Kernels))
    Sum = Sum + Runs.total();
  return Sum;
}

static void addTimes(StringRef Lines, TimedRun &Run) {
  for (StringRef Line : split(Lines, '\n')) {
    uint64_t Launches = 0, Nanoseconds = 0;
    if (Line.consumeInteger(10, Launches) || !Line.consume_front(" ") ||
        Line.consumeInteger(10, Nanoseconds) || !Line.consume_front(" "))
      continue;
    const auto [Named, Kind] = splitVersion(Line);
    KernelTime &Sum = Run.Kernels[Named][static_cast<size_t>(Kind)];
    Sum = Sum + KernelTime{Launches, Nanoseconds / 1e9};
  }
}

Expected<TimedRun> readTimes(const std::string &Folder) {
  TimedRun Run;
  for (const auto &Entry : std::filesystem::directory_iterator(Folder)) {
    const std::string Path = Entry.path(), Ending = Entry.path().extension();
    if (!is_contained<StringRef>(
            {timer::TimesEnding, timer::ModuleEnding, timer::ErrorEnding},
            Ending))
      continue;
    SDC_TRY(Contents, readFile(Path));
    if (Ending == timer::ErrorEnding)
      return fail(Contents);
    if (Ending == timer::TimesEnding) {
      addTimes(Contents, Run);
      continue;
    }
    SDC_TRY(Kernels, driver::auditImage(Contents, "a module of the program"));
    for (driver::AuditedKernel &Kernel : Kernels)
      Run.Audited.try_emplace(std::string(Kernel.Name), std::move(Kernel));
  }
  return Run;
}

static bool wasStopped(const std::string &Folder) {
  return std::ranges::any_of(
      std::filesystem::directory_iterator(Folder), [](const auto &Entry) {
        return Entry.path().extension() == timer::StoppedEnding;
      });
}

Expected<TimedRun> timeKernels(Command What, uint64_t LaunchLimit,
                               const std::string &Folder) {
  SDC_CHECK(makeFolder(Folder));
  SDC_CHECK(findOwnLibrary("libsdc_timer.so")
                .moveInto(What.Environment["CUDA_INJECTION64_PATH"]));
  SDC_CHECK(findCupti().moveInto(What.Environment[timer::CuptiVariable]));
  What.Environment[timer::FolderVariable] = std::filesystem::absolute(Folder);
  What.Environment[timer::LimitVariable] = utostr(LaunchLimit);
  // Every run must see the same input.
  What.Input = open("/dev/null", O_RDONLY | O_CLOEXEC);
  const scope_exit Close([&] { close(What.Input); });
  SDC_TRY(Ran, capture(What));
  SDC_TRY(Run, readTimes(Folder));
  // mpirun takes a rank that was ended for one that has failed.
  Run.Status = wasStopped(Folder) ? 0 : Ran.Status;
  const StringRef LastWords = StringRef(Ran.Errors).trim().take_back(2000);
  if (Run.Kernels.empty() ||
      LastWords.contains("silent data corruption detected"))
    return fail(What.Arguments.front() +
                (Run.Kernels.empty() ? " ran no kernel, and" : "") +
                " ended with status " + Twine(Ran.Status) +
                (LastWords.empty() ? "" : ":\n") + LastWords);
  for (StringRef Line : split(Ran.Errors, '\n'))
    if (Line.consume_front("sdcopt: warning: "))
      Run.Warnings.push_back(Line.str());
  return std::move(Run);
}

} // namespace sdc
