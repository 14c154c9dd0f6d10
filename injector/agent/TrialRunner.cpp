#include "injector/agent/TrialRunner.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

#include <thread>

using namespace llvm;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

namespace sdc::agent {

Error TrialRunner::open(double StallAfter) {
  FirstPatience = std::chrono::duration<double>(StallAfter);
  SDC_CHECK(Own.open());
  void *Word = nullptr;
  SDC_CUDA(cuMemHostAlloc(&Word, sizeof *Finished, CU_MEMHOSTALLOC_DEVICEMAP));
  Finished = static_cast<uint32_t *>(Word);
  SDC_CHECK(Box.upload(std::vector{RehearsalBox{{.Continue = 1}}}, Own.Stream));
  SDC_CHECK(State.reserve(PageMapAt + Pages * sizeof(uint32_t)));
  return State.upload(std::vector<Control>(1), Own.Stream);
}

Expected<Events> TrialRunner::takeEvents() {
  SDC_TRY(Now, State.download<Control>(1, Own.Stream));
  const Events Seen = Now.front().Seen;
  if (Seen.Fired)
    SDC_CHECK(State.upload(std::vector<Control>(1), Own.Stream));
  return Seen;
}

Expected<uint64_t> TrialRunner::digest(CUcontext Context, Range Part) {
  SDC_CUDA(cuCtxPushCurrent(Context));
  const scope_exit Pop([&] { cuCtxPopCurrent(&Context); });
  SDC_CUDA(cuCtxSynchronize());
  SDC_CHECK(Sum.upload(std::vector<uint64_t>(1), Own.Stream));
  SDC_CUDA(Own.launch(Own.Digest, uint64_t{8} * Own.Multiprocessors, Part.Begin,
                      Part.Size, Sum.address()));
  SDC_TRY(Found, Sum.download<uint64_t>(1, Own.Stream));
  return Found.front();
}

/// A rehearsal's threads are numbered on through its launches.
CUresult TrialRunner::start(Kernels Code, const Fault &Planted) {
  if (!Call.Rehearsal)
    return Call.start(Code.Own, Own.Stream);
  uint64_t First = 0;
  return Call.forEachStep(Box.address(), [&](const Launch &Step) {
    const auto Set = [&](size_t Offset, uint32_t Value) {
      cuMemsetD32Async(State.address() + Offset, Value, 1, Own.Stream);
    };
    const uint64_t Within = Planted.Thread - First;
    Set(offsetof(Fault, Thread), Within < Step.threads() ? Within : NoThread);
    if (Code.Alone && Step.Rehearsal)
      Set(offsetof(Fault, Block), Planted.Block[0] + Step.Rehearsal->Shift);
    else if (Code.Alone)
      Set(offsetof(Fault, IsAlone), 0);
    if (Counting) {
      const uint64_t Address = Counts.address() + First * sizeof(ThreadCounts);
      Set(offsetof(Control, Counts), Lo_32(Address));
      Set(offsetof(Control, Counts) + 4, Hi_32(Address));
    }
    First += Step.threads();
    // The judge of a wrong block looks at thousands of others.
    constexpr uint32_t JudgesLimit = 1 << 21;
    if (!Step.Rehearsal)
      Set(offsetof(Fault, Limit), JudgesLimit);
    return Step.start(Step.Rehearsal ? Code.Own : Code.Judge, Own.Stream);
  });
}

Launch TrialRunner::standIn() {
  *Finished = 0;
  return {.Function = Own.StandIn,
          .Grid = {1, 1, 1},
          .Block = {1, 1, 1},
          .Arguments = &StandInArgument};
}

Expected<bool> TrialRunner::standInRan() {
  SDC_CUDA(cuCtxSynchronize());
  return *Finished != 0;
}

Error TrialRunner::capture(const Launch &NewCall,
                           std::vector<Allocation> Memory) {
  Call = NewCall;
  Patience = FirstPatience;
  HasGridMap = true;
  SDC_CUDA(clearPageMap());
  return Saved.capture(std::move(Memory));
}

Error TrialRunner::recordGolden() {
  SDC_CUDA(start({Call.Function, Call.Judge}, {}));
  return Saved.keepAsGolden();
}

/// Until Runs have finished. Software cannot contain a warp that waits for ever
/// at a barrier, so one that makes no progress counts as a device fault.
Error TrialRunner::wait(size_t Runs) {
  uint32_t Seen = *Finished;
  for (Clock::time_point Since = Clock::now(); Seen < Runs;) {
    if (Error Failure = [&] {
          const CUresult Status = cuStreamQuery(Own.Stream);
          return check(Status == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : Status,
                       "the kernel");
        }())
      return make_error<DeviceFault>(*Finished, false,
                                     toString(std::move(Failure)));
    if (const uint32_t Now = *Finished; std::exchange(Seen, Now) != Now)
      Since = Clock::now();
    else if (Clock::now() - Since > Patience)
      return make_error<DeviceFault>(
          Seen, true,
          formatv("the kernel stalled: no run of it ended in {0:F0} s{1}",
                  Patience.count(),
                  Patience == FirstPatience
                      ? ". If it is only slow, give a longer --stall-after"
                      : ""));
    std::this_thread::yield();
  }
  return Error::success();
}

CUresult TrialRunner::clearPageMap() {
  return cuMemsetD32Async(State.address() + PageMapAt, 1, Pages, Own.Stream);
}

/// To its thread's block, as the program numbers them. A thread of a
/// rehearsal's judge takes the block that it judges.
void TrialRunner::confine(Fault &Planted) const {
  uint64_t Thread = Planted.Thread == NoThread ? 0 : Planted.Thread;
  Call.forEachStep(0, [&](const Launch &Step) {
    if (Thread >= Step.threads()) {
      Thread -= Step.threads();
      return CUDA_SUCCESS;
    }
    const bool Judges = Call.Rehearsal && !Step.Rehearsal;
    uint64_t Number = Judges ? Thread : Thread / Step.threadsPerBlock();
    for (const int Axis : {0, 1, 2}) {
      const unsigned Size =
          Judges ? Call.Rehearsal->Part[Axis] : Step.Grid[Axis];
      Planted.Block[Axis] = Number % Size;
      Number /= Size;
    }
    Planted.Block[0] -= Step.Rehearsal ? Step.Rehearsal->Shift : 0;
    // This ends the visit.
    return CUDA_ERROR_NOT_READY;
  });
  Planted.IsAlone = ~0U;
}

CUresult TrialRunner::startTrial(Kernels Code, Fault Planted,
                                 const JudgeArguments &Given) {
  constexpr uint32_t MostBusyBlocks = 2048;
  const uint64_t Blocks =
      std::max<uint64_t>(divideCeil(Given.ChunkCount, Helpers::BlockThreads),
                         std::clamp(Given.ChunkCount, 1U, MostBusyBlocks));
  CUresult Status = CUDA_SUCCESS;
  const auto Holds = [&](CUresult Last) { return !(Status = Last); };
  if (Code.Alone && !(Holds(clearPageMap()) && Holds(start(Code, Planted)) &&
                      Holds(Own.launch(Own.SetAside, Blocks, Given))))
    return Status;
  if (Code.Alone)
    Planted.Thread = NoThread;
  return Holds(start(Code, Planted)) ? Own.launch(Own.Judge, Blocks, Given)
                                     : Status;
}

Expected<std::vector<Judgement>> TrialRunner::run(Kernels Code,
                                                  std::vector<Fault> Faults) {
  // A launch blocks once the queue is full, where a stall could not be noticed.
  const uint32_t Ahead = (Call.Rehearsal ? 16 : 128) / (Code.Alone ? 2 : 1);
  const uint32_t Runs = Faults.size();
  if (Code.Alone)
    for (Fault &Planted : Faults)
      confine(Planted);
  // The map shows only the last lone block's pages, and not all of the grid's.
  HasGridMap = HasGridMap && !Code.Alone;
  Faults.emplace_back();
  SDC_CHECK(FaultTable.upload(Faults, Own.Stream));
  SDC_CHECK(Judgements.upload(std::vector<Judgement>(Runs), Own.Stream));
  SDC_CHECK(
      State.upload(std::vector{Control{
                       Faults.front(), {}, 0, Counting ? Counts.address() : 0}},
                   Own.Stream));
  *Finished = 0;
  JudgeArguments Arguments = Saved.arguments(Code.Alone, Calibrating);
  if (Code.Alone || (Code.KeepPageMap && HasGridMap))
    Arguments.PageMap =
        reinterpret_cast<uint32_t *>(State.as<char>() + PageMapAt);
  Arguments.Accumulates = Code.Accumulates;
  Arguments.State = State.as<Control>();
  Arguments.Box = Box.as<sdcopt_runtime_v1::Mailbox>();
  Arguments.Faults = FaultTable.as<Fault>();
  Arguments.Judgements = Judgements.as<Judgement>();
  Arguments.Finished = const_cast<uint32_t *>(Finished);
  for (; Arguments.Trial < Runs; ++Arguments.Trial) {
    if (Arguments.Trial > Ahead)
      SDC_CHECK(wait(Arguments.Trial - Ahead));
    const CUresult Status =
        startTrial(Code, Faults[Arguments.Trial], Arguments);
    if (Status == CUDA_SUCCESS)
      continue;
    if (Error Lost =
            check(cuStreamQuery(Own.Stream) == Status ? Status : CUDA_SUCCESS,
                  "the kernel"))
      return make_error<DeviceFault>(*Finished, false,
                                     toString(std::move(Lost)));
    return check(Status, "its launch");
  }
  SDC_CHECK(wait(Runs));
  return Judgements.download<Judgement>(Runs, Own.Stream);
}

Expected<ThreadTally *> TrialRunner::count(Kernels Code) {
  SDC_CHECK(Counts.clear(Call.threadsOfAllSteps()));
  const SaveAndRestore Mode(Counting, true);
  const Clock::time_point Start = Clock::now();
  SDC_TRY(Results, run(Code, {Fault()}));
  // Other processes may be taking turns on the device.
  Patience = 3s + 100 * (Clock::now() - Start);
  Stopped = Results.front().Seen;
  if (Stopped.Crashed || Stopped.Hung || Stopped.Detected)
    return nullptr;
  SDC_CHECK(Counts.sumUp());
  return &Counts;
}

Expected<unsigned> TrialRunner::calibrate(Kernels Code,
                                          std::vector<Fault> Harmless) {
  const SaveAndRestore Mode(Calibrating, true);
  SDC_CHECK(run(Code, std::move(Harmless)).takeError());
  return Saved.acceptNoise();
}

} // namespace sdc::agent
