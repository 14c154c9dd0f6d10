// Replays each launch from a snapshot, and then lets the program's own run.
#include "injector/agent/Worker.h"
#include "support/Files.h"

#include "llvm/Support/FileSystem.h"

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
      const LaunchRecord &Surveyed = Work.Known.Launches[Drawn.Launch];
      ByLaunch[{Surveyed.Kernel, Surveyed.Ordinal}].emplace_back(Number, Drawn);
    }
  }

  bool takesGraphs() const override { return true; }

  std::optional<Launch> onLaunch(const Launch &Call) override {
    if (Call.continuesRehearsal() || Call.IsCaptured)
      return std::nullopt;
    if (const uint64_t Limit = Work.Known.Asked.LaunchLimit;
        Limit && !Call.ContinuesGraph && Seen++ == Limit) {
      onEnd();
      _exit(0);
    }
    if (Error Failure = isWanted(Call) ? take(Call, Launches[Call.Kernel]++)
                                       : Error::success())
      stop(Call, std::move(Failure));
    return std::nullopt;
  }

  void onEnd() override {
    if (Work.OnlyCounts && !Launches.empty())
      send({{"counted", Launches}});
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
    ThreadTally *Threads = nullptr;
    uint32_t HangLimit = 0;
    LaunchRecord Record;
    std::vector<SiteCounts> Profile;
  };
  using Pending = std::vector<std::pair<uint64_t, Draw>>;

  Error take(const Launch &Call, uint64_t Ordinal);
  Expected<Replay> prepare(const Launch &Call);
  Expected<Replay> prepare(const Launch &Call, Target &Kernel);
  Error calibrate(const Launch &Call, Replay &R) const;
  bool mayRunAlone(const Launch &Call, const Replay &R) const;
  Error survey(const Launch &Call, uint64_t Ordinal);
  Error inject(const Launch &Call, const Pending &Trials);
  Expected<std::vector<Judgement>> runOrEnd(const Replay &R, bool Alone,
                                            const std::vector<Fault> &Faults,
                                            ArrayRef<Trial> Rows);
  Error runBatch(Replay &R, ArrayRef<Pending::value_type> Batch);

  /// By kernel, and which of its launches.
  std::map<std::pair<std::string, uint64_t>, Pending> ByLaunch;
  LaunchCounts Launches;
  uint64_t Seen = 0, Recorded = 0;
  Clock::time_point LastCounted;
};

} // namespace

std::unique_ptr<Worker> makeReplayWorker(Job Work, const Program &Watched) {
  return std::make_unique<ReplayWorker>(std::move(Work), Watched);
}

Error ReplayWorker::take(const Launch &Call, uint64_t Ordinal) {
  if (Work.OnlyCounts) {
    // The program may end without a word.
    if (!Ordinal ||
        Clock::now() - LastCounted > std::chrono::milliseconds(200)) {
      LastCounted = Clock::now();
      onEnd();
    }
  } else if (!Work.Known.Launches.empty()) {
    if (const auto Trials = ByLaunch.extract({Call.Kernel, Ordinal}))
      SDC_CHECK(inject(Call, Trials.mapped()));
    if (ByLaunch.empty())
      _exit(0);
  } else if (Work.Sample.takes(Call.Kernel, Ordinal)) {
    SDC_CHECK(survey(Call, Ordinal));
    if (Recorded == Work.Sample.size())
      _exit(0);
  }
  return Error::success();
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
  R.Patched.KeepPageMap = Kernel.BlocksMeet.has_value();
  R.Patched.Accumulates = Kernel.BlocksMeet == sass::Meeting::Sums;
  for (const bool WithHostMemory : {false, true}) {
    SDC_TRY(Copy, guard(Call, Kernel, WithHostMemory));
    R.Patched.Own = Copy.Code;
    SDC_CHECK(Runner.capture(Call, std::move(Copy.Memory)));
    SDC_CHECK(Runner.count(R.Patched).moveInto(R.Threads));
    if (R.Threads)
      break;
  }
  if (!R.Threads)
    return unguardable(Call, Kernel);
  R.Record.Executions = R.Threads->total().Targets;
  R.Record.Untargeted = R.Threads->total().Untargeted;
  R.HangLimit = hangLimit(Kernel, *R.Threads);
  SDC_CHECK(Kernel.profile().moveInto(R.Profile));
  if (R.Profile.empty())
    SDC_CHECK(calibrate(Call, R));
  return R;
}

/// A small launch is replayed as soon whole.
bool ReplayWorker::mayRunAlone(const Launch &Call, const Replay &R) const {
  constexpr uint64_t LeastBlocks = 64, LeastExecutions = 1 << 24;
  return !Work.Known.Asked.WholeGrid &&
         R.Kernel->BlocksMeet.value_or(sass::Meeting::Any) !=
             sass::Meeting::Any &&
         !Call.Cooperative && Call.clusterBlocks() == 1 &&
         !(Call.Rehearsal &&
           Call.Rehearsal->Flags & sdcopt_runtime_v2::Repairs) &&
         Call.blocks() >= LeastBlocks &&
         R.Record.Executions >= LeastExecutions &&
         R.Runner->makeRoomForLoneBlocks();
}

Error ReplayWorker::calibrate(const Launch &Call, Replay &R) const {
  TrialRunner &Runner = *R.Runner;
  SDC_CHECK(Runner.recordGolden());
  const unsigned Runs = R.Kernel->HasAtomics ? 16 : 2;
  SDC_TRY(Own, Runner.calibrate({Call.Function, Call.Judge},
                                std::vector<Fault>(Runs)));
  // A victim takes another way through the patched code, which must be as true.
  std::vector<Fault> Harmless(std::max(Runs, 4U), {.Limit = R.HangLimit});
  for (size_t Run = 1; Run < Harmless.size() && R.Record.Executions; ++Run)
    SDC_CHECK(R.Threads->aim(Harmless[Run],
                             R.Record.Executions / Harmless.size() * Run));
  if ((!Own || R.Patched.Accumulates) && mayRunAlone(Call, R)) {
    R.Patched.Alone = true;
    SDC_TRY(Tried, Runner.run(R.Patched, Harmless));
    R.Record.ByBlock = R.Patched.Alone = none_of(Tried, [](const Judgement &V) {
      return V.NeedsGrid || symptomOf(V.Seen);
    });
  }
  Kernels Tested = R.Patched;
  Tested.KeepPageMap = false;
  SDC_TRY(Noisy, Runner.calibrate(Tested, std::move(Harmless)));
  // The order of atomics may change only when the kernel is slowed down.
  if (Noisy > Own && !R.Kernel->HasAtomics)
    return fail("with no fault, its replay gives another result than it does");
  R.Record.NoisyAllocations = Noisy;
  return Error::success();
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

Error ReplayWorker::survey(const Launch &Call, uint64_t Ordinal) {
  if (++Recorded == 1) {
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
                                  .Declined = toString(R.takeError()),
                                  .Ordinal = Ordinal}}});
    return Error::success();
  }
  R->Record.Ordinal = Ordinal;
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

Expected<std::vector<Judgement>>
ReplayWorker::runOrEnd(const Replay &R, bool Alone,
                       const std::vector<Fault> &Faults, ArrayRef<Trial> Rows) {
  Kernels Code = R.Patched;
  Code.Alone = Alone;
  Expected<std::vector<Judgement>> Judgements = R.Runner->run(Code, Faults);
  if (Judgements)
    return Judgements;
  return handleErrors(
      Judgements.takeError(), [&](const DeviceFault &Lost) -> Error {
        Trial Row = Rows[std::min(Lost.Index, Rows.size() - 1)];
        Row.Result = Lost.Stalled ? Outcome::Hang : Outcome::Crash;
        SDC_CHECK(appendToFile(trialsPath(Work.Folder), formatTrial(Row)));
        send({{"device_fault",
               "trial " + std::to_string(Row.Number) + ": " + Lost.Cause}});
        _exit(1);
      });
}

Error ReplayWorker::runBatch(Replay &R, ArrayRef<Pending::value_type> Batch) {
  std::vector<Fault> Faults;
  std::vector<Trial> Rows;
  for (const auto &[Number, Drawn] : Batch) {
    Fault &F = Faults.emplace_back(Drawn.What);
    // A kernel that spins runs a little more or less than when it was counted.
    const uint64_t Position = static_cast<long double>(Drawn.Position) /
                              Work.Known.Launches[Drawn.Launch].StandsFor;
    SDC_CHECK(R.Threads->aim(F, Position % R.Record.Executions));
    F.Limit = R.HangLimit;
    Rows.push_back({.Number = Number,
                    .Launch = static_cast<unsigned>(Drawn.Launch),
                    .Kernel = R.Record.Kernel,
                    .Module = R.Record.Module,
                    .Thread = F.Thread,
                    .Execution = F.Execution,
                    .Keep = F.Keep,
                    .Flip = F.Flip});
  }
  SDC_TRY(Judgements, runOrEnd(R, R.Patched.Alone, Faults, Rows));
  std::string Text;
  for (const auto [Row, Planted, V] : zip(Rows, Faults, Judgements)) {
    if (R.Patched.Alone && (V.NeedsGrid || !V.Seen.Fired)) {
      SDC_TRY(Again, runOrEnd(R, /*Alone=*/false, {Planted}, Row));
      V = Again.front();
    }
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

Error ReplayWorker::inject(const Launch &Call, const Pending &Trials) {
  const size_t Index = Trials.front().second.Launch;
  SDC_TRY(R, prepare(Call));
  if (R.Record.Module != Work.Known.Launches[Index].Module ||
      !R.Record.Executions)
    return fail(
        "launch " + Twine(Index) +
        " is not the one that the campaign "
        "began with; the program has changed, or does not repeat itself");
  // Batches grow until each takes a while, which bounds what a kill can lose.
  size_t Size = 16;
  for (ArrayRef Rest = Trials; !Rest.empty();) {
    const auto Batch = Rest.take_front(Size);
    Rest = Rest.drop_front(Batch.size());
    const Clock::time_point Start = Clock::now();
    SDC_CHECK(runBatch(R, Batch));
    const double Seconds =
        std::chrono::duration<double>(Clock::now() - Start).count();
    send({{"finished", Batch.size()}, {"seconds", Seconds}});
    if (Seconds < 0.1)
      Size *= 4;
  }
  return Error::success();
}

} // namespace sdc::agent
