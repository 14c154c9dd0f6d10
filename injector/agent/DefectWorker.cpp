// Runs the whole program on a GPU with a defect. A guarded copy takes the place
// of each kernel, in its own stream, so the runtime still chooses and judges.
#include "injector/agent/Worker.h"

#include <fcntl.h>
#include <unistd.h>

using namespace llvm;

namespace sdc::agent {
namespace {

class DefectWorker : public Worker {
public:
  using Worker::Worker;

  std::optional<Launch> onLaunch(const Launch &Call) override {
    // The judge of a rehearsal is spared, since no guard knows the mailbox.
    const bool Judges = Call.Entry == SDCOPT_COMPARE_SYMBOL;
    if (Call.Rehearsal)
      Scores = reinterpret_cast<uint64_t>(Call.Rehearsal->Scores);
    Awaited = Call.Rehearsal ? std::nullopt : std::optional(Call.Context);
    if (Judges)
      return Call;
    if (!Call.continuesRehearsal())
      begin(Call);
    Expected<CUfunction> Copy = prepare(Call);
    if (!Copy)
      stop(Call, fail("the program cannot run with a defect: " +
                      toString(Copy.takeError())));
    Launch Other = Call;
    Other.Function = *Copy;
    return Other;
  }

  void onReplaced(CUcontext) override {
    if (Awaited)
      if (Error Failure = await(runnerOf(*Awaited)))
        stop(std::move(Failure));
  }

  void onFree(const Allocation &A) override {
    if (A.Memory.Begin != std::exchange(Scores, 0))
      digest(A.Context, A.Memory);
  }

  void onEnd() override {
    for (const Allocation &A : make_second_range(Watched.Allocations))
      if (!A.IsOnHost)
        digest(A.Context, A.Memory);
    for (const auto &[Context, Where] : std::exchange(Variables, {}))
      digest(Context, Where);
  }

private:
  /// The process may be ended at any time by a detection, so the count is on
  /// disk before the launch runs.
  void begin(const Launch &Call) {
    if (Call.Rehearsal && Call.Rehearsal->Flags & sdcopt_runtime_v2::IsSample)
      SampleGoesOn = true;
    else if (std::exchange(SampleGoesOn, false))
      return;
    if (const uint64_t Limit = Work.Known.Asked.LaunchLimit;
        Limit && Launches++ == Limit) {
      onEnd();
      _exit(0);
    }
    Running = Call.Kernel;
    if (const auto Found = Affected.find(Running); Found != Affected.end())
      Most = std::max(Most, ++Found->second);
    if (!IsCaught && pwrite(Progress, &Most, sizeof Most, 0) < 0)
      stop(fail(Work.progressPath() + ": cannot write: " + strerror(errno)));
  }

  Expected<CUfunction> prepare(const Launch &Call) {
    SDC_TRY(Candidates, targetsOf(Call, /*Waits=*/false));
    if (Candidates.size() > 1)
      return fail("several modules have a kernel of this name");
    Target &Kernel = *Candidates.front();
    if (Introduced.insert(&Kernel).second) {
      send({{"units", Kernel.UnitUses},
            {"multiprocessors", runnerOf(Call.Context).multiprocessors()}});
      for (const auto &[Name, Where] : Kernel.Variables)
        if (!Name.starts_with("__sdcopt_"))
          Variables.emplace(Call.Context, Where);
    }
    SDC_TRY(Copy, guard(Call, Kernel, /*WithHostMemory=*/true));
    return Copy.Code;
  }

  Error await(TrialRunner &Runner) {
    if (Error Lost = check(cuCtxSynchronize(), "the kernel")) {
      send({{"device_fault",
             "a run with a defect: " + toString(std::move(Lost))},
            {"symptom", Outcome::Crash}});
      _exit(0);
    }
    SDC_TRY(Seen, Runner.takeEvents());
    if (Seen.Fired && Affected.try_emplace(Running, 1).second)
      send({{"affected", Running}});
    if (const std::optional<Outcome> Symptom = symptomOf(Seen)) {
      send({{"symptom", *Symptom}});
      _exit(0);
    }
    IsCaught = IsCaught || any_of(Watched.Allocations, [](const auto &Entry) {
                 const auto *Box = mailboxIn(Entry.second);
                 return Box && Box->Failures;
               });
    return Error::success();
  }

  void digest(CUcontext Context, Range Memory) {
    if (!Introduced.empty() && hasRunner(Context)) {
      Expected<uint64_t> Sum = runnerOf(Context).digest(Context, Memory);
      if (!Sum)
        stop(Sum.takeError());
      send({{"digest", *Sum}});
    }
  }

  const int Progress =
      open(Work.progressPath().c_str(), O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
  std::optional<CUcontext> Awaited;
  std::set<const Target *> Introduced;
  std::set<std::pair<CUcontext, Range>> Variables;
  /// Each kernel's launches, from the first in which the defect struck it.
  std::map<std::string, uint64_t> Affected;
  std::string Running;
  uint64_t Launches = 0, Most = 1, Scores = 0;
  bool IsCaught = false, SampleGoesOn = false;
};

} // namespace

std::unique_ptr<Worker> makeDefectWorker(Job Work, const Program &Watched) {
  return std::make_unique<DefectWorker>(std::move(Work), Watched);
}

} // namespace sdc::agent
