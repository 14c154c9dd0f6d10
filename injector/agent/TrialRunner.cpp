#include "injector/agent/TrialRunner.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cmath>
#include <thread>

using namespace llvm;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

namespace sdc::agent {

alignas(8) static const unsigned char JudgeImage[] = {
#include "Judge.inc"
};

static constexpr unsigned JudgeThreads = 256;

Error TrialRunner::open() {
  CUmodule Loaded = nullptr;
  SDC_CUDA(cuModuleLoadData(&Loaded, JudgeImage));
  Module.reset(Loaded);
  SDC_CUDA(cuModuleGetFunction(&Judge, Loaded, "judge"));
  SDC_CUDA(cuModuleGetFunction(&StandIn, Loaded, "standIn"));
  SDC_CUDA(cuStreamCreate(&Stream, CU_STREAM_NON_BLOCKING));
  void *Word = nullptr;
  SDC_CUDA(cuMemHostAlloc(&Word, sizeof *Finished, CU_MEMHOSTALLOC_DEVICEMAP));
  Finished = static_cast<uint32_t *>(Word);
  SDC_CUDA(cuModuleGetFunction(&Digest, Loaded, "digest"));
  CUdevice Device = 0;
  SDC_CUDA(cuCtxGetDevice(&Device));
  SDC_CUDA(cuDeviceGetAttribute(
      &Multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, Device));
  SDC_CHECK(Box.upload(std::vector{RehearsalBox{{.Continue = 1}}}, Stream));
  return State.upload(std::vector<Control>(1), Stream);
}

Expected<Events> TrialRunner::takeEvents() {
  SDC_TRY(Now, State.download<Control>(1, Stream));
  const Events Seen = Now.front().Seen;
  if (Seen.Fired)
    SDC_CHECK(State.upload(std::vector<Control>(1), Stream));
  return Seen;
}

Expected<uint64_t> TrialRunner::digest(CUcontext Context, Range Part) {
  SDC_CUDA(cuCtxPushCurrent(Context));
  const scope_exit Pop([&] { cuCtxPopCurrent(&Context); });
  SDC_CUDA(cuCtxSynchronize());
  SDC_CHECK(Counts.upload(std::vector<uint64_t>(1), Stream));
  CUdeviceptr Sum = Counts.address();
  void *Arguments[] = {&Part.Begin, &Part.Size, &Sum};
  SDC_CUDA(cuLaunchKernel(Digest, 8 * Multiprocessors, 1, 1, JudgeThreads, 1, 1,
                          0, Stream, Arguments, nullptr));
  SDC_TRY(Found, Counts.download<uint64_t>(1, Stream));
  return Found.front();
}

/// A rehearsal's threads are numbered on through its launches.
CUresult TrialRunner::start(Kernels Code, const Fault &Planted) {
  if (!Call.Rehearsal)
    return Call.start(Code.Own, Stream);
  uint64_t First = 0;
  return Call.forEachStep(Box.address(), [&](const Launch &Step) {
    const auto Set = [&](size_t Offset, uint32_t Value) {
      cuMemsetD32Async(State.address() + Offset, Value, 1, Stream);
    };
    const uint64_t Own = Planted.Thread - First;
    Set(offsetof(Fault, Thread), Own < Step.threads() ? Own : NoThread);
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
    return Step.start(Step.Rehearsal ? Code.Own : Code.Judge, Stream);
  });
}

Launch TrialRunner::standIn() {
  *Finished = 0;
  return {.Function = StandIn,
          .Grid = {1, 1, 1},
          .Block = {1, 1, 1},
          .Arguments = &StandInArgument};
}

Expected<bool> TrialRunner::standInRan() {
  SDC_CUDA(cuCtxSynchronize());
  return *Finished != 0;
}

Error TrialRunner::save(const Buffer &Into) {
  for (const auto [A, Offset] : zip(Memory, Offsets))
    SDC_CUDA(cuMemcpyAsync(Into.address() + Offset, A.Memory.Begin,
                           A.Memory.Size, Stream));
  return Error::success();
}

static unsigned elementBytes(ElementType Type) {
  return Type == ElementType::Double ? 8 : Type == ElementType::Half ? 2 : 4;
}

Error TrialRunner::capture(const Launch &NewCall,
                           std::vector<Allocation> NewMemory) {
  Call = NewCall;
  Memory = std::move(NewMemory);
  Patience = 60s;
  Offsets.clear();
  uint64_t Total = 0;
  for (const Allocation &A : Memory) {
    Offsets.push_back(Total);
    Total += alignTo(A.Memory.Size, 256);
  }
  SDC_CHECK(Before.reserve(Total));
  SDC_CHECK(Golden.reserve(Total));

  // Small chunks finish soonest, until there are too many blocks.
  const uint64_t ChunkBytes = Total > (8 << 20) ? 16384 : 2048;
  std::vector<Chunk> Table;
  for (const auto [Index, A, Offset] : enumerate(Memory, Offsets))
    for (uint64_t Done = 0; Done < A.Memory.Size;) {
      uint32_t Bytes = std::min(ChunkBytes, A.Memory.Size - Done);
      const bool Whole = Bytes >= elementBytes(A.Type);
      if (Whole)
        Bytes = alignDown(Bytes, elementBytes(A.Type));
      Table.push_back({A.Memory.Begin + Done, Before.address() + Offset + Done,
                       Golden.address() + Offset + Done, Bytes,
                       Whole || A.Type == ElementType::Integer
                           ? A.Type
                           : ElementType::Unknown,
                       static_cast<uint32_t>(Index)});
      Done += Bytes;
    }
  if (Table.empty())
    Table.emplace_back();
  Chunks = Table.size();
  SDC_CHECK(ChunkTable.upload(Table, Stream));
  Scales.assign(Memory.size() + 1, {0, -1});
  for (const auto [A, Own] : zip(Memory, Scales))
    if (A.IsScratch)
      Own.Noise = INFINITY;
  SDC_CHECK(ScaleTable.upload(Scales, Stream));
  SDC_CHECK(Noise.upload(std::vector<double>(Scales.size()), Stream));
  return save(Before);
}

template <typename Element, typename Convert>
static double rootMeanSquareOf(const std::vector<Element> &Items,
                               Convert Value) {
  double Sum = 0, Count = 0;
  for (const Element Item : Items)
    if (const double X = Value(Item); std::isfinite(X * X)) {
      Sum += X * X;
      ++Count;
    }
  return Count > 0 ? std::sqrt(Sum / Count) : 0;
}

Expected<double> TrialRunner::rootMeanSquare(size_t Index) {
  const ElementType Type = Memory[Index].Type;
  const size_t Count = Memory[Index].Memory.Size / elementBytes(Type);
  if (Type == ElementType::Float) {
    SDC_TRY(Items, Golden.download<float>(Count, Stream, Offsets[Index]));
    return rootMeanSquareOf(Items, std::identity());
  }
  if (Type == ElementType::Double) {
    SDC_TRY(Items, Golden.download<double>(Count, Stream, Offsets[Index]));
    return rootMeanSquareOf(Items, std::identity());
  }
  if (Type != ElementType::Half)
    return 0;
  SDC_TRY(Items, Golden.download<uint16_t>(Count, Stream, Offsets[Index]));
  return rootMeanSquareOf(Items, [](uint16_t Bits) {
    return APFloat(APFloat::IEEEhalf(), APInt(16, Bits)).convertToDouble();
  });
}

Error TrialRunner::recordGolden() {
  SDC_CUDA(start({Call.Function, Call.Judge}, {}));
  SDC_CHECK(save(Golden));
  for (const auto [A, Offset] : zip(Memory, Offsets))
    SDC_CUDA(cuMemcpyAsync(A.Memory.Begin, Before.address() + Offset,
                           A.Memory.Size, Stream));
  for (size_t Index = 0; Index < Memory.size(); ++Index) {
    SDC_TRY(Typical, rootMeanSquare(Index));
    Scales[Index].RootMeanSquare = Typical;
  }
  return ScaleTable.upload(Scales, Stream);
}

/// Until Runs have finished. Software cannot contain a warp that waits for ever
/// at a barrier, so one that makes no progress counts as a device fault.
Error TrialRunner::wait(size_t Runs) {
  uint32_t Seen = *Finished;
  for (Clock::time_point Since = Clock::now(); Seen < Runs;) {
    if (Error Failure = [&] {
          const CUresult Status = cuStreamQuery(Stream);
          return check(Status == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : Status,
                       "the kernel");
        }())
      return make_error<DeviceFault>(*Finished, false,
                                     toString(std::move(Failure)));
    if (const uint32_t Now = *Finished; std::exchange(Seen, Now) != Now)
      Since = Clock::now();
    else if (Clock::now() - Since > Patience)
      return make_error<DeviceFault>(Seen, true, "the kernel stalled");
    std::this_thread::yield();
  }
  return Error::success();
}

Expected<std::vector<Judgement>> TrialRunner::run(Kernels Code,
                                                  std::vector<Fault> Faults) {
  // A launch blocks once the queue is full, where a stall could not be noticed.
  const uint32_t Ahead = Call.Rehearsal ? 16 : 128;
  const uint32_t Runs = Faults.size();
  Faults.emplace_back();
  SDC_CHECK(FaultTable.upload(Faults, Stream));
  SDC_CHECK(Judgements.upload(std::vector<Judgement>(Runs), Stream));
  SDC_CHECK(
      State.upload(std::vector{Control{
                       Faults.front(), {}, 0, Counting ? Counts.address() : 0}},
                   Stream));
  *Finished = 0;
  JudgeArguments Arguments{ChunkTable.as<Chunk>(),
                           ScaleTable.as<Scale>(),
                           State.as<Control>(),
                           Box.as<sdcopt_runtime_v1::Mailbox>(),
                           FaultTable.as<Fault>(),
                           Judgements.as<Judgement>(),
                           Calibrating ? Noise.as<double>() : nullptr,
                           const_cast<uint32_t *>(Finished),
                           0};
  void *Pointers[] = {&Arguments};
  for (; Arguments.Trial < Runs; ++Arguments.Trial) {
    if (Arguments.Trial > Ahead)
      SDC_CHECK(wait(Arguments.Trial - Ahead));
    CUresult Status = start(Code, Faults[Arguments.Trial]);
    if (Status == CUDA_SUCCESS)
      Status = cuLaunchKernel(Judge, Chunks, 1, 1, JudgeThreads, 1, 1, 0,
                              Stream, Pointers, nullptr);
    if (Status == CUDA_SUCCESS)
      continue;
    if (Error Lost =
            check(cuStreamQuery(Stream) == Status ? Status : CUDA_SUCCESS,
                  "the kernel"))
      return make_error<DeviceFault>(*Finished, false,
                                     toString(std::move(Lost)));
    return check(Status, "its launch");
  }
  SDC_CHECK(wait(Runs));
  return Judgements.download<Judgement>(Runs, Stream);
}

Expected<std::vector<ThreadCounts>> TrialRunner::count(Kernels Code) {
  const size_t Bytes = Call.threadsOfAllSteps() * sizeof(ThreadCounts);
  SDC_CHECK(Counts.reserve(Bytes));
  SDC_CUDA(cuMemsetD8Async(Counts.address(), 0, Bytes, Stream));
  const SaveAndRestore Mode(Counting, true);
  const Clock::time_point Start = Clock::now();
  SDC_TRY(Results, run(Code, {Fault()}));
  // Other processes may be taking turns on the device.
  Patience = 3s + 100 * (Clock::now() - Start);
  const Events &Seen = Results.front().Seen;
  if (Seen.Crashed || Seen.Hung || Seen.Detected)
    return std::vector<ThreadCounts>();
  return Counts.download<ThreadCounts>(Call.threadsOfAllSteps(), Stream);
}

Expected<unsigned> TrialRunner::calibrate(Kernels Code,
                                          std::vector<Fault> Harmless) {
  // A few runs do not show the largest error that chance can give.
  constexpr double Margin = 16;
  const SaveAndRestore Mode(Calibrating, true);
  SDC_CHECK(run(Code, std::move(Harmless)).takeError());
  SDC_TRY(Largest, Noise.download<double>(Memory.size(), Stream));
  unsigned Noisy = 0;
  for (const auto [OfAllocation, Seen] : zip(Scales, Largest))
    if (Seen > 0) {
      OfAllocation.Noise = Margin * Seen;
      ++Noisy;
    }
  SDC_CHECK(ScaleTable.upload(Scales, Stream));
  return Noisy;
}

} // namespace sdc::agent
