#include "injector/agent/Worker.h"

#include "runtime/Mailbox.h"
#include "support/Files.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/FileSystem.h"

#include <unistd.h>

using namespace llvm;
using Clock = std::chrono::steady_clock;

namespace sdc::agent {

static constexpr uint64_t MostThreads = uint64_t{1} << 26;

Worker::Worker(Job NewWork, const Program &Watched)
    : Work(std::move(NewWork)), Watched(Watched),
      Wanted(Work.Known.Asked.Kernels) {
  const Shares Executions = Work.Known.executions();
  for (const uint64_t Number : Work.Pending) {
    const Draw Drawn = drawFault(Work.Known.Asked.Seed, Number,
                                 Work.Known.Asked.Model, Executions);
    ByLaunch[Drawn.Launch].emplace_back(Number, Drawn);
  }
}

void Worker::send(const Json &Message) const {
  const std::string Line =
      Message.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (Error Failure = appendToFile(Work.messagesPath(), Line + "\n")) {
    errs() << "sdctool: error: " << toString(std::move(Failure)) << '\n';
    _exit(1);
  }
}

void Worker::stop(Error Failure) const {
  send({{"error", toString(std::move(Failure))}});
  _exit(1);
}

void Worker::onContextDestroyed(CUcontext Context) {
  // What it holds goes with the context, and must not be freed again.
  if (auto Gone = Contexts.extract(Context))
    BuryPointer(std::move(Gone.mapped()));
}

void Worker::onLaunch(const Launch &Call) {
  if (!Work.Known.Asked.Kernels.empty() && !Wanted.match(demangle(Call.Kernel)))
    return;
  const size_t Ordinal = Launches++;
  if (Work.Known.Launches.empty()) {
    if (Error Failure = survey(Call))
      stop(fail(demangle(Call.Kernel) + ": " + toString(std::move(Failure))));
  } else if (const auto Trials = ByLaunch.extract(Ordinal)) {
    if (Error Failure = inject(Call, Ordinal, Trials.mapped()))
      stop(fail(demangle(Call.Kernel) + ": " + toString(std::move(Failure))));
    if (ByLaunch.empty())
      _exit(0);
  }
}

static bool isMailbox(const Allocation &A) {
  return A.Memory.Size >= sizeof(sdcopt_runtime_v1::Mailbox) &&
         reinterpret_cast<const sdcopt_runtime_v1::Mailbox *>(A.Memory.Begin)
                 ->Magic == sdcopt_runtime_v1::MailboxMagic;
}

Expected<std::vector<ThreadCounts>>
Worker::capture(const Launch &Call, Replay &R, bool WithHostMemory) {
  std::vector<Allocation> Memory;
  for (const auto &[Address, A] : Watched.Allocations)
    if (A.IsOnHost ? WithHostMemory && !isMailbox(A)
                   : A.Context == Call.Context)
      Memory.push_back(A);
  for (const auto &[Name, Where] : R.Kernel->variables())
    Memory.push_back({Where});
  PatchRequest Request{R.Bench->controlAddress()};
  for (const Allocation &A : Memory)
    Request.Allowed.Global.push_back(A.Memory);
  for (const uint32_t Handle : Watched.Textures)
    Request.Allowed.Textures.push_back({Handle, 1});
  SDC_TRY(Patched, R.Kernel->load(Call, Request, R.Bench->stream()));
  R.Patched = Patched;
  SDC_CHECK(R.Bench->capture(Call, std::move(Memory)));
  return R.Bench->count(Patched);
}

Expected<Worker::Replay> Worker::prepare(const Launch &Call, Rig &Bench,
                                         Target &Kernel) {
  Replay R{&Bench, &Kernel};
  R.Record = {Call.Kernel, Kernel.module()};
  // The guarded copy runs first, to show that the kernel touches nothing which
  // we could not put back.
  SDC_TRY(Counts, capture(Call, R, false));
  if (Counts.empty()) {
    SDC_TRY(Again, capture(Call, R, true));
    Counts = std::move(Again);
  }
  if (Counts.empty())
    return fail("with no fault, it makes an access outside all known "
                "allocations, calls through a pointer, or traps");
  uint64_t Longest = 0;
  for (const ThreadCounts &Thread : Counts) {
    R.Threads.add(Thread.Targets);
    R.Record.Untargeted += Thread.Untargeted;
    Longest = std::max(Longest, uint64_t{Thread.Targets} + Thread.Rounds);
  }
  R.Record.Executions = R.Threads.total();
  // A thread that waits for others runs as long as they make it.
  const bool MaySpin = Kernel.hasAtomics();
  R.HangLimit = std::min<uint64_t>(MaySpin ? 16 * Longest + 4096 : 4 * Longest,
                                   Fault().Limit);

  SDC_CHECK(Bench.recordGolden());
  const unsigned Runs = MaySpin ? 16 : 2;
  SDC_TRY(Own, Bench.calibrate(Call.Function, Runs));
  SDC_TRY(Noisy, Bench.calibrate(R.Patched, Runs));
  // The order of atomics may change only when the kernel is slowed down.
  if (Noisy > Own && !MaySpin)
    return fail("with no fault, its replay gives another result than it does");
  R.Record.NoisyAllocations = Noisy;
  return R;
}

Expected<Worker::Replay> Worker::prepare(const Launch &Call) {
  if (!Call.Obstacle.empty())
    return fail(Call.Obstacle);
  if (Call.threads() > MostThreads)
    return fail("it has more than 2^26 threads; give it a smaller input");
  if (Error Failure = check(cuCtxSynchronize(), "the program's earlier work"))
    stop(std::move(Failure));
  std::unique_ptr<PerContext> &Here = Contexts[Call.Context];
  if (!Here) {
    Here = std::make_unique<PerContext>();
    if (Error Failure = Here->Bench.open())
      stop(std::move(Failure));
  }
  auto &Candidates = Here->Targets[Call.Function];
  if (Candidates.empty())
    for (const std::string &Image : Watched.Cubins) {
      SDC_TRY(Found, Target::find(Image, Call, Work));
      if (Found)
        Candidates.push_back(std::move(Found));
    }
  if (Candidates.empty())
    return fail("its machine code was not seen");
  for (const auto &Kernel : ArrayRef(Candidates).drop_back()) {
    Expected<Replay> Tried = prepare(Call, Here->Bench, *Kernel);
    if (Tried || Tried.errorIsA<DeviceFault>())
      return Tried;
    consumeError(Tried.takeError());
  }
  return prepare(Call, Here->Bench, *Candidates.back());
}

Error Worker::survey(const Launch &Call) {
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
  send({{"launch", R->Record}});
  const std::string Path = ptxPath(Work.Folder, R->Record.Module);
  if (R->Kernel->ptx().empty() || sys::fs::exists(Path))
    return Error::success();
  return writeFile(Path, R->Kernel->ptx());
}

static Outcome outcomeOf(const Verdict &V) {
  if (!V.Seen.Fired)
    return Outcome::Unreached;
  // A thread that is stopped can leave others waiting, so hangs come last.
  if (V.Seen.Crashed)
    return Outcome::Crash;
  if (V.Seen.Detected)
    return Outcome::Detected;
  if (V.Seen.Hung)
    return Outcome::Hang;
  return V.Differs ? Outcome::Sdc : Outcome::Masked;
}

Error Worker::runBatch(Replay &R, size_t Ordinal,
                       ArrayRef<Pending::value_type> Batch) {
  std::vector<Fault> Faults;
  std::vector<Trial> Rows;
  for (const auto &[Number, Drawn] : Batch) {
    // A kernel that spins runs a little more or less than when it was counted.
    const auto [Thread, Before] =
        R.Threads.find(Drawn.Position % R.Threads.total());
    Fault &F = Faults.emplace_back(Drawn.What);
    F.Thread = Thread;
    F.Execution = Before + 1;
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
  Expected<std::vector<Verdict>> Verdicts = R.Bench->run(R.Patched, Faults);
  if (!Verdicts)
    return handleErrors(
        Verdicts.takeError(), [&](const DeviceFault &Lost) -> Error {
          Trial &Row = Rows[std::min(Lost.Index, Rows.size() - 1)];
          Row.Result = Lost.Stalled ? Outcome::Hang : Outcome::Crash;
          SDC_CHECK(appendToFile(trialsPath(Work.Folder), formatTrial(Row)));
          send({{"device_fault",
                 "trial " + std::to_string(Row.Number) + ": " + Lost.Cause}});
          _exit(1);
        });

  std::string Text;
  for (const auto [Row, Planted, V] : zip(Rows, Faults, *Verdicts)) {
    Row.Result = outcomeOf(V);
    if (V.Seen.Fired)
      R.Kernel->describe(V.Seen.Fired - 1, Planted, Row);
    if (Row.Result == Outcome::Sdc &&
        (!V.DiffersUntyped || std::isinf(V.Error)))
      Row.Error = V.Error;
    Text += formatTrial(Row);
  }
  return appendToFile(trialsPath(Work.Folder), Text);
}

Error Worker::inject(const Launch &Call, size_t Ordinal,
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
