// Runs after each trial: compares memory with the fault-free result, puts back
// the state before the launch, and arms the next fault.
#include "injector/Control.h"

#include <cuda_fp16.h>

using namespace sdc;

namespace {

__device__ double valueOf(uint16_t Bits) {
  return __half2float(__ushort_as_half(Bits));
}
__device__ double valueOf(uint32_t Bits) { return __uint_as_float(Bits); }
__device__ double valueOf(uint64_t Bits) { return __longlong_as_double(Bits); }

template <typename Word>
__device__ double errorOf(Word Got, Word Want, double RootMeanSquare) {
  if constexpr (sizeof(Word) > 1) {
    const double G = valueOf(Got), W = valueOf(Want);
    if (G == W || (isnan(G) && isnan(W)))
      return 0;
    if (isfinite(G) && isfinite(W))
      return fabs(G - W) / fmax(fabs(W), RootMeanSquare);
  }
  return INFINITY;
}

/// Doubles that are not negative sort as their bits do.
__device__ void raiseTo(double *Largest, double Value) {
  if (Value > *static_cast<volatile double *>(Largest))
    atomicMax(reinterpret_cast<unsigned long long *>(Largest),
              __double_as_longlong(Value));
}

template <typename Word>
__device__ void judgeChunk(const JudgeArguments &A, const Chunk &C,
                           bool IsFloat) {
  auto *Live = reinterpret_cast<Word *>(C.Live);
  const auto *Before = reinterpret_cast<const Word *>(C.Before);
  const auto *Golden = reinterpret_cast<const Word *>(C.Golden);
  const Scale OfAllocation = A.Scales[C.Allocation];
  double Largest = -1;
  for (unsigned I = threadIdx.x; I < C.Bytes / sizeof(Word); I += blockDim.x) {
    const Word Got = Live[I], Want = Golden[I], Old = Before[I];
    if (Got != Old)
      Live[I] = Old;
    if (Got != Want)
      Largest = fmax(Largest,
                     IsFloat ? errorOf(Got, Want, OfAllocation.RootMeanSquare)
                             : INFINITY);
  }
  if (Largest <= OfAllocation.Noise)
    return;
  Judgement &Result = A.Judgements[A.Trial];
  Result.Differs = 1;
  if (C.Type == ElementType::Unknown)
    Result.DiffersUntyped = 1;
  else
    raiseTo(&Result.Error, Largest);
  if (A.Noise)
    raiseTo(&A.Noise[C.Allocation], fmax(Largest, 1e-300));
}

} // namespace

extern "C" __global__ void judge(JudgeArguments A) {
  const Chunk C = A.Chunks[blockIdx.x];
  if (C.Type == ElementType::Double)
    judgeChunk<uint64_t>(A, C, true);
  else if (C.Type == ElementType::Half)
    judgeChunk<uint16_t>(A, C, true);
  else if ((C.Live | C.Bytes) % 4 == 0)
    judgeChunk<uint32_t>(A, C, C.Type == ElementType::Float);
  else
    judgeChunk<uint8_t>(A, C, false);

  if (blockIdx.x != 0 || threadIdx.x != 0)
    return;
  Control &State = *A.State;
  State.Seen.Detected |= A.Box->Failures > A.Box->Repaired;
  A.Judgements[A.Trial].Seen = State.Seen;
  A.Judgements[A.Trial].WasRepaired = A.Box->Repaired > 0;
  A.Box->Failures = A.Box->Repaired = A.Box->Culprit = 0;
  State.Seen = {};
  State.Next = A.Faults[A.Trial + 1];
  // A block that was stopped early leaves the grid's barrier half counted.
  if (State.Workspace)
    reinterpret_cast<uint32_t *>(State.Workspace)[1] = 0;
  *A.Finished = A.Trial + 1;
}

/// Adds a hash of each byte and its place to Sum.
extern "C" __global__ void digest(const uint8_t *Bytes, uint64_t Count,
                                  unsigned long long *Sum) {
  unsigned long long Own = 0;
  for (uint64_t At = blockIdx.x * blockDim.x + threadIdx.x; At < Count;
       At += uint64_t{gridDim.x} * blockDim.x) {
    const uint64_t Mixed = (At << 8 | Bytes[At]) * 0x9e3779b97f4a7c15;
    Own += (Mixed ^ Mixed >> 32) * 0xd6e8feb86659fd93;
  }
  atomicAdd(Sum, Own);
}

extern "C" __global__ void standIn(uint32_t *Ran) { *Ran = 1; }
