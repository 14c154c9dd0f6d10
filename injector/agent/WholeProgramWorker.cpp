// Lets a fault run on to the program's end. Corrupt data could make any later
// kernel fault the device, so a guarded copy runs in place of each.
#include "injector/agent/Worker.h"

#include <unistd.h>

using namespace llvm;

namespace sdc::agent {
namespace {

class WholeProgramWorker : public Worker {
public:
  using Worker::Worker;

  std::optional<Launch> onLaunch(const Launch &Call) override {
    Error Failure =
        Work.Guarded.HangLimits.empty() ? measure(Call) : inject(Call);
    if (Failure)
      stop(Call, fail("the whole program cannot be judged: " +
                      toString(std::move(Failure))));
    return standIn(Call.Context);
  }

private:
  Expected<std::pair<Target *, CUfunction>> prepare(const Launch &Call) {
    SDC_TRY(Candidates, targetsOf(Call));
    // Only a replay can tell kernels of one name apart.
    const auto Replayed = find_if(Candidates, [&](const auto &Kernel) {
      return Candidates.size() == 1 ||
             any_of(Work.Known.Launches, [&](const LaunchRecord &L) {
               return L.Kernel == Call.Kernel &&
                      L.Module == Kernel->Fingerprint;
             });
    });
    if (Replayed == Candidates.end())
      return fail("several modules have a kernel of this name");
    SDC_TRY(Copy, guard(Call, **Replayed, /*WithHostMemory=*/true));
    SDC_CHECK(runnerOf(Call.Context).follow(Call));
    return std::pair(Replayed->get(), Copy.Code);
  }

  Error measure(const Launch &Call) {
    SDC_TRY(Copy, prepare(Call));
    SDC_TRY(Counts, runnerOf(Call.Context).count({Copy.second}));
    if (!Counts)
      return unguardable(Call, *Copy.first);
    send({{"kernel", Call.Kernel},
          {"hang_limit", hangLimit(*Copy.first, *Counts)}});
    return Error::success();
  }

  [[noreturn]] void endWith(Outcome Symptom) const {
    send({{"symptom", static_cast<int>(Symptom)}});
    _exit(0);
  }

  Error inject(const Launch &Call) {
    const GuardedRun &Run = Work.Guarded;
    // The host may loop until the device's results converge.
    if (++Launches > Run.MostLaunches)
      endWith(Outcome::Hang);
    const Settings &Asked = Work.Known.Asked;
    const Draw Drawn =
        drawFault(Asked.Seed, Run.Trial, Asked.Model, Executions);
    Fault Planted;
    if (isWanted(Call) && WantedLaunches++ == Drawn.Launch) {
      Planted = Drawn.What;
      Planted.Thread = Run.Thread;
      Planted.Execution = Run.Execution;
    }
    // After the fault, the host may turn to a kernel that it did not use
    // before.
    const auto Limit = Run.HangLimits.find(Call.Kernel);
    Planted.Limit = Limit != Run.HangLimits.end()
                        ? Limit->second
                        : *max_element(make_second_range(Run.HangLimits));
    SDC_TRY(Copy, prepare(Call));
    Expected<std::vector<Judgement>> Judgements =
        runnerOf(Call.Context).run({Copy.second}, {Planted});
    if (!Judgements) {
      // A launch that corrupt data has made invalid fails with an error, too.
      Outcome Symptom = Outcome::Crash;
      handleAllErrors(
          Judgements.takeError(),
          [&](const DeviceFault &Lost) {
            send({{"device_fault",
                   "trial " + std::to_string(Run.Trial) + ": " + Lost.Cause}});
            Symptom = Lost.Stalled ? Outcome::Hang : Outcome::Crash;
          },
          [](const ErrorInfoBase &) {});
      endWith(Symptom);
    }
    const Events &Seen = Judgements->front().Seen;
    if (Planted.Thread != NoThread && !Seen.Fired)
      endWith(Outcome::Unreached);
    if (const std::optional<Outcome> Symptom = symptomOf(Seen))
      endWith(*Symptom);
    return Error::success();
  }

  const Shares Executions = Work.Known.executions();
  uint64_t Launches = 0, WantedLaunches = 0;
};

} // namespace

std::unique_ptr<Worker> makeWholeProgramWorker(Job Work,
                                               const Program &Watched) {
  return std::make_unique<WholeProgramWorker>(std::move(Work), Watched);
}

} // namespace sdc::agent
