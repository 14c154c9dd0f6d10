// Runs after each trial: compares memory with the fault-free result, puts back
// the state before the launch, and arms the next fault.
//
// A block that runs alone does so twice: with the fault, after which its result
// is set aside, and without.
#include "injector/agent/Surveys.cuh"

using namespace sdc;

namespace {

/// Whole is what the fault-free grid leaves, and Want this block's part of it.
template <typename Word>
__device__ double errorOf(Word Got, Word Want, Word Whole,
                          double RootMeanSquare) {
  if constexpr (sizeof(Word) > 1) {
    const double G = valueOf(Got), W = valueOf(Want);
    if (G == W || (isnan(G) && isnan(W)))
      return 0;
    if (isfinite(G) && isfinite(W))
      return fabs(G - W) / fmax(fabs(valueOf(Whole)), RootMeanSquare);
  }
  return INFINITY;
}

/// Doubles that are not negative sort as their bits do.
__device__ void raiseTo(double *Largest, double Value) {
  if (Value > *static_cast<volatile double *>(Largest))
    atomicMax(reinterpret_cast<unsigned long long *>(Largest),
              __double_as_longlong(Value));
}

template <typename Word> __device__ Word *wordsAt(uint64_t Address) {
  return reinterpret_cast<Word *>(Address);
}

template <typename Word>
__device__ void judgeChunk(const JudgeArguments &A, const Chunk &C,
                           ElementType Type) {
  Word *Live = wordsAt<Word>(C.Live);
  const Word *Before = wordsAt<Word>(A.Before + C.Offset),
             *Golden = wordsAt<Word>(A.Golden + C.Offset),
             *Aside = C.IsAside ? wordsAt<Word>(A.Aside + C.Offset) : Before;
  const Scale OfAllocation = A.Scales[C.Allocation];
  Judgement &Result = A.Judgements[A.Trial];
  double Largest = -1;
  for (unsigned I = threadIdx.x; I < C.Bytes / sizeof(Word); I += blockDim.x) {
    const Word Now = Live[I], Whole = Golden[I], Old = Before[I],
               Got = A.Aside ? Aside[I] : Now;
    Word Want = A.Aside ? Now : Whole;
    if (Now != Old)
      Live[I] = Old;
    if (A.Aside && !A.Accumulates && Want != Whole && OfAllocation.Noise < 0) {
      if (Want != Old)
        Result.NeedsGrid = 1;
      // The word is another block's.
      Want = Got == Old ? Old : Whole;
    }
    if (Got != Want)
      Largest = fmax(
          Largest, Type > ElementType::Integer
                       ? errorOf(Got, Want, Whole, OfAllocation.RootMeanSquare)
                       : INFINITY);
  }
  if (Largest <= OfAllocation.Noise)
    return;
  Result.Differs = 1;
  if (Type == ElementType::Unknown)
    Result.DiffersUntyped = 1;
  else
    raiseTo(&Result.Error, Largest);
  if (A.Noise)
    raiseTo(&A.Noise[C.Allocation], fmax(Largest, 1e-300));
}

template <typename Word>
__device__ void setChunkAside(const JudgeArguments &A, const Chunk &C) {
  Word *Live = wordsAt<Word>(C.Live);
  for (unsigned I = threadIdx.x; I < C.Bytes / sizeof(Word); I += blockDim.x) {
    wordsAt<Word>(A.Aside + C.Offset)[I] = Live[I];
    Live[I] = wordsAt<Word>(A.Before + C.Offset)[I];
  }
}

__device__ bool mayHaveChanged(const JudgeArguments &A, const Chunk &C) {
  const auto IsMarked = [&](uint64_t Address) {
    return !A.PageMap[(Address >> PageBits) % Pages];
  };
  return !A.PageMap || IsMarked(C.Live) || IsMarked(C.Live + C.Bytes - 1);
}

/// Each thread looks at one chunk, and its block visits those that may have
/// changed. Neighbours go to different blocks.
template <typename Visitor>
__device__ void forEachChanged(const JudgeArguments &A, Visitor Visit) {
  __shared__ unsigned Count, Found[1024];
  if (threadIdx.x == 0)
    Count = 0;
  __syncthreads();
  const unsigned Own = threadIdx.x * gridDim.x + blockIdx.x;
  if (Own < A.ChunkCount && mayHaveChanged(A, A.Chunks[Own]))
    Found[atomicAdd(&Count, 1)] = Own;
  __syncthreads();
  for (unsigned At = 0; At < Count; ++At) {
    const Chunk C = A.Chunks[Found[At]];
    __syncthreads();
    Visit(C, A.Chunks[Found[At]].IsAside);
  }
}

__device__ Events takeEvents(const JudgeArguments &A) {
  Events Seen = A.State->Seen;
  Seen.Detected |= A.Box->Failures > A.Box->Repaired;
  A.Judgements[A.Trial].WasRepaired = A.Box->Repaired > 0;
  A.Box->Failures = A.Box->Repaired = A.Box->Culprit = 0;
  A.State->Seen = {};
  return Seen;
}

__device__ bool wasStopped(const Events &Seen) {
  return Seen.Crashed || Seen.Hung || Seen.Detected;
}

} // namespace

extern "C" __global__ void setAside(JudgeArguments A) {
  forEachChanged(A, [&](const Chunk &C, uint32_t &IsAside) {
    if ((C.Live | C.Bytes) % sizeof(uint4) == 0)
      setChunkAside<uint4>(A, C);
    else
      setChunkAside<uint8_t>(A, C);
    IsAside = 1;
  });
  if (blockIdx.x != 0 || threadIdx.x != 0)
    return;
  Fault &Next = A.State->Next = A.Faults[A.Trial];
  Next.Thread = NoThread;
  A.Judgements[A.Trial].Seen = takeEvents(A);
  // The outcome is known then, and no block need run.
  if (wasStopped(A.Judgements[A.Trial].Seen))
    Next.Block[2] = ~0U;
}

extern "C" __global__ void judge(JudgeArguments A) {
  forEachChanged(A, [&](const Chunk &C, uint32_t &IsAside) {
    const ElementType Type = A.Scales[C.Allocation].Type,
                      Otherwise = Type == ElementType::Integer
                                      ? Type
                                      : ElementType::Unknown;
    const unsigned Edges = C.Live | C.Bytes;
    if (Type == ElementType::Double && Edges % 8 == 0)
      judgeChunk<uint64_t>(A, C, Type);
    else if (Type == ElementType::Half && Edges % 2 == 0)
      judgeChunk<uint16_t>(A, C, Type);
    else if (Edges % 4 == 0)
      judgeChunk<uint32_t>(A, C, Type == ElementType::Float ? Type : Otherwise);
    else
      judgeChunk<uint8_t>(A, C, Otherwise);
    if (C.IsAside)
      IsAside = 0;
  });
  if (blockIdx.x != 0 || threadIdx.x != 0)
    return;
  if (const Events Seen = takeEvents(A); !A.Aside)
    A.Judgements[A.Trial].Seen = Seen;
  else if (wasStopped(Seen))
    A.Judgements[A.Trial].NeedsGrid = 1;
  Control &State = *A.State;
  State.Next = A.Faults[A.Trial + 1];
  // A block that was stopped early leaves the grid's barrier half counted.
  if (State.Workspace)
    reinterpret_cast<uint32_t *>(State.Workspace)[1] = 0;
  *A.Finished = A.Trial + 1;
}

extern "C" __global__ void standIn(uint32_t *Ran) { *Ran = 1; }
