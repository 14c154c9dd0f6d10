// Replays each launch from a snapshot, and then lets the program's own run.
#include "injector/agent/Worker.h"
#include "support/Files.h"

#include "llvm/Support/FileSystem.h"

#include <cmath>
#include <numbers>
#include <unistd.h>

using namespace llvm;
using Clock = std::chrono::steady_clock;

namespace sdc::agent {
namespace {

class ReplayWorker : public Worker {
public:
  ReplayWorker(Job NewWork, const Program &Watched)
      : Worker(std::move(NewWork), Watched) {
    const Shares Executions = Work.Known.executions();
    for (const uint64_t Number : Work.Pending) {
      const Draw Drawn = drawFault(Work.Known.Asked.Seed, Number,
                                   Work.Known.Asked.Model, Executions);
      ByLaunch[Drawn.Launch].emplace_back(Number, Drawn);
    }
  }

  std::optional<Launch> onLaunch(const Launch &Call) override {
    const Settings &Asked = Work.Known.Asked;
    if (Call.continuesRehearsal())
      return std::nullopt;
    if (Asked.LaunchLimit && Seen == Asked.LaunchLimit)
      _exit(0);
    // By the golden ratio, which follows no period of the program.
    if (std::fmod(Seen++ * std::numbers::phi, 1) >= Asked.LaunchShare ||
        !isWanted(Call))
      return std::nullopt;
    const size_t Ordinal = Launches++;
    if (Work.Known.Launches.empty()) {
      if (Error Failure = survey(Call))
        stop(Call, std::move(Failure));
    } else if (const auto Trials = ByLaunch.extract(Ordinal)) {
      if (Error Failure = inject(Call, Ordinal, Trials.mapped()))
        stop(Call, std::move(Failure));
      if (ByLaunch.empty())
        _exit(0);
    }
    return std::nullopt;
  }

private:
  /// A launch that is captured, and whose replay matches the program's kernel.
  struct Replay {
    TrialRunner *Runner;
    Target *Kernel;
    /// Of a rehearsal, whose threads from FirstJudge on are this one's.
    Target *Judge = nullptr;
    uint64_t FirstJudge = NoThread;
    Kernels Patched;
    Shares Threads;
    uint32_t HangLimit = 0;
    LaunchRecord Record;
    std::vector<SiteCounts> Profile;
  };
  using Pending = std::vector<std::pair<uint64_t, Draw>>;

  Expected<Replay> prepare(const Launch &Call);
  Expected<Replay> prepare(const Launch &Call, Target &Kernel);
  Error survey(const Launch &Call);
  Error inject(const Launch &Call, size_t Ordinal, const Pending &Trials);
  Error runBatch(Replay &R, size_t Ordinal,
                 ArrayRef<Pending::value_type> Batch);

  std::map<size_t, Pending> ByLaunch;
  /// All launches, and those that are recorded.
  size_t Seen = 0, Launches = 0;
};

} // namespace

std::unique_ptr<Worker> makeReplayWorker(Job Work, const Program &Watched) {
  return std::make_unique<ReplayWorker>(std::move(Work), Watched);
}

/// Position counts the executions of all Threads.
static void aim(Fault &F, const Shares &Threads, uint64_t Position) {
  const auto [Thread, Before] = Threads.find(Position);
  F.Thread = Thread;
  F.Execution = Before + 1;
}

Expected<ReplayWorker::Replay> ReplayWorker::prepare(const Launch &Call,
                                                     Target &Kernel) {
  TrialRunner &Runner = runnerOf(Call.Context);
  Replay R{&Runner, &Kernel};
  R.Record = {Call.Kernel, Kernel.Fingerprint};
  if (Call.Rehearsal) {
    const Launch Judging = Call.judging();
    SDC_TRY(Found, targetsOf(Judging));
    R.Judge = Found.front().get();
    R.FirstJudge = Call.threadsOfAllSteps() - Judging.threads();
    SDC_TRY(Copy, guard(Judging, *R.Judge, /*WithHostMemory=*/false));
    R.Patched.Judge = Copy.Code;
  }
  // The guarded copy runs first, to show that the kernel touches nothing which
  // we could not put back.
  std::vector<ThreadCounts> Counts;
  for (const bool WithHostMemory : {false, true}) {
    SDC_TRY(Copy, guard(Call, Kernel, WithHostMemory));
    R.Patched.Own = Copy.Code;
    SDC_CHECK(Runner.capture(Call, std::move(Copy.Memory)));
    SDC_TRY(Counted, Runner.count(R.Patched));
    Counts = std::move(Counted);
    if (!Counts.empty())
      break;
  }
  if (Counts.empty())
    return fail(UnguardableMessage);
  for (const ThreadCounts &Thread : Counts) {
    R.Threads.add(Thread.Targets);
    R.Record.Untargeted += Thread.Untargeted;
  }
  R.Record.Executions = R.Threads.total();
  R.HangLimit = hangLimit(Kernel, Counts);
  SDC_TRY(Profile, Kernel.profile());
  R.Profile = std::move(Profile);

  SDC_CHECK(Runner.recordGolden());
  const unsigned Runs = Kernel.HasAtomics ? 16 : 2;
  SDC_TRY(Own, Runner.calibrate({Call.Function, Call.Judge},
                                std::vector<Fault>(Runs)));
  // A victim takes another way through the patched code, which must be as true.
  std::vector<Fault> Harmless(std::max(Runs, 4U));
  for (size_t Run = 1; Run < Harmless.size() && R.Threads.total(); ++Run)
    aim(Harmless[Run], R.Threads, R.Threads.total() / Harmless.size() * Run);
  SDC_TRY(Noisy, Runner.calibrate(R.Patched, std::move(Harmless)));
  // The order of atomics may change only when the kernel is slowed down.
  if (Noisy > Own && !Kernel.HasAtomics)
    return fail("with no fault, its replay gives another result than it does");
  R.Record.NoisyAllocations = Noisy;
  return R;
}

Expected<ReplayWorker::Replay> ReplayWorker::prepare(const Launch &Call) {
  SDC_TRY(Candidates, targetsOf(Call));
  for (const auto &Kernel : ArrayRef(Candidates).drop_back()) {
    Expected<Replay> Tried = prepare(Call, *Kernel);
    if (Tried || Tried.errorIsA<DeviceFault>())
      return Tried;
    consumeError(Tried.takeError());
  }
  return prepare(Call, *Candidates.back());
}

Error ReplayWorker::survey(const Launch &Call) {
  if (Launches == 1) {
    CUdevice Device = 0;
    char Name[256] = "";
    int Version = 0;
    SDC_CUDA(cuCtxGetDevice(&Device));
    SDC_CUDA(cuDeviceGetName(Name, sizeof Name, Device));
    SDC_CUDA(cuDriverGetVersion(&Version));
    send({{"device", Name},
          {"driver", std::to_string(Version / 1000) + "." +
                         std::to_string(Version % 1000 / 10)}});
  }
  Expected<Replay> R = prepare(Call);
  if (R.errorIsA<DeviceFault>())
    return R.takeError();
  if (!R) {
    send({{"launch", LaunchRecord{.Kernel = Call.Kernel,
                                  .Declined = toString(R.takeError())}}});
    return Error::success();
  }
  Json Counts = Json::array();
  for (const auto [Site, C] : enumerate(R->Profile))
    if (C.Executions)
      Counts.push_back({Site, C.Executions, C.Samples, C.Exponents, C.TopBits});
  send({{"launch", R->Record},
        {"sites", R->Profile.size()},
        {"counts", Counts}});
  const std::string Path = ptxPath(Work.Folder, R->Record.Module);
  if (R->Kernel->Ptx.empty() || sys::fs::exists(Path))
    return Error::success();
  return writeFile(Path, R->Kernel->Ptx);
}

static Outcome outcomeOf(const Judgement &V) {
  if (!V.Seen.Fired)
    return Outcome::Unreached;
  return symptomOf(V.Seen).value_or(V.Differs       ? Outcome::Sdc
                                    : V.WasRepaired ? Outcome::Repaired
                                                    : Outcome::Masked);
}

Error ReplayWorker::runBatch(Replay &R, size_t Ordinal,
                             ArrayRef<Pending::value_type> Batch) {
  std::vector<Fault> Faults;
  std::vector<Trial> Rows;
  for (const auto &[Number, Drawn] : Batch) {
    Fault &F = Faults.emplace_back(Drawn.What);
    // A kernel that spins runs a little more or less than when it was counted.
    aim(F, R.Threads, Drawn.Position % R.Threads.total());
    F.Limit = R.HangLimit;
    Rows.push_back({.Number = Number,
                    .Launch = static_cast<unsigned>(Ordinal),
                    .Kernel = R.Record.Kernel,
                    .Module = R.Record.Module,
                    .Thread = F.Thread,
                    .Execution = F.Execution,
                    .Keep = F.Keep,
                    .Flip = F.Flip});
  }
  Expected<std::vector<Judgement>> Judgements =
      R.Runner->run(R.Patched, Faults);
  if (!Judgements)
    return handleErrors(
        Judgements.takeError(), [&](const DeviceFault &Lost) -> Error {
          Trial &Row = Rows[std::min(Lost.Index, Rows.size() - 1)];
          Row.Result = Lost.Stalled ? Outcome::Hang : Outcome::Crash;
          SDC_CHECK(appendToFile(trialsPath(Work.Folder), formatTrial(Row)));
          send({{"device_fault",
                 "trial " + std::to_string(Row.Number) + ": " + Lost.Cause}});
          _exit(1);
        });

  std::string Text;
  for (const auto [Row, Planted, V] : zip(Rows, Faults, *Judgements)) {
    Row.Result = outcomeOf(V);
    if (V.Seen.Fired)
      (Planted.Thread < R.FirstJudge ? R.Kernel : R.Judge)
          ->describe(V.Seen.Fired - 1, Planted, Row);
    if (Row.Result == Outcome::Sdc &&
        (!V.DiffersUntyped || std::isinf(V.Error)))
      Row.Error = V.Error;
    Text += formatTrial(Row);
  }
  return appendToFile(trialsPath(Work.Folder), Text);
}

Error ReplayWorker::inject(const Launch &Call, size_t Ordinal,
                           const Pending &Trials) {
  const LaunchRecord &Surveyed = Work.Known.Launches[Ordinal];
  const auto Changed = [&] {
    return fail(
        "launch " + Twine(Ordinal) +
        " is not the one that the campaign "
        "began with; the program has changed, or does not repeat itself");
  };
  if (Call.Kernel != Surveyed.Kernel)
    return Changed();
  SDC_TRY(R, prepare(Call));
  if (R.Record.Module != Surveyed.Module || !R.Record.Executions)
    return Changed();
  // Batches grow until each takes a while, which bounds what a kill can lose.
  size_t Size = 64;
  for (ArrayRef Rest = Trials; !Rest.empty();) {
    const auto Batch = Rest.take_front(Size);
    Rest = Rest.drop_front(Batch.size());
    const Clock::time_point Start = Clock::now();
    SDC_CHECK(runBatch(R, Ordinal, Batch));
    const double Seconds =
        std::chrono::duration<double>(Clock::now() - Start).count();
    send({{"finished", Batch.size()}, {"seconds", Seconds}});
    if (Seconds < 0.1)
      Size *= 4;
  }
  return Error::success();
}

} // namespace sdc::agent
