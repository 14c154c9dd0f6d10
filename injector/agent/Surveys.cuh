// Kernels that sum up memory, so that the host need not fetch it.
#ifndef SDCOPT_INJECTOR_AGENT_SURVEYS_CUH
#define SDCOPT_INJECTOR_AGENT_SURVEYS_CUH

#include "injector/Control.h"

#include <cuda_fp16.h>
#include <initializer_list>

inline __device__ double valueOf(uint16_t Bits) {
  return __half2float(__ushort_as_half(Bits));
}
inline __device__ double valueOf(uint32_t Bits) {
  return __uint_as_float(Bits);
}
inline __device__ double valueOf(uint64_t Bits) {
  return __longlong_as_double(Bits);
}

/// Counts the elements in Word, as type number Kind of Contents.
template <typename Element>
__device__ void describeAs(uint64_t Word, int Kind, sdc::Contents &Into) {
  const double Largest = Kind == 0 ? 0x1p12 : 0x1p60;
  auto &Sums = Into.As[Kind];
  for (unsigned At = 0; At < 64; At += 8 * sizeof(Element)) {
    const auto Bits = static_cast<Element>(Word >> At);
    const double Size = fabs(valueOf(Bits));
    Sums.Filled += Bits != 0;
    Sums.Ordinary += Size < Largest && Size * Largest > 1;
    if (isfinite(Size * Size)) {
      Sums.Squares += Size * Size;
      Sums.Finite += 1;
    }
  }
}

/// Each warp leaves its own Contents, so the sums round alike in every run.
extern "C" __global__ void describe(const uint64_t *Words, uint64_t Count,
                                    sdc::Contents *Parts) {
  const unsigned Thread = blockIdx.x * blockDim.x + threadIdx.x;
  sdc::Contents Own = {};
  for (uint64_t At = Thread; At < Count;
       At += uint64_t{gridDim.x} * blockDim.x) {
    describeAs<uint16_t>(Words[At], 0, Own);
    describeAs<uint32_t>(Words[At], 1, Own);
    describeAs<uint64_t>(Words[At], 2, Own);
    Own.LowerHalves += static_cast<uint32_t>(Words[At]) != 0;
  }
  const auto Gather = [](double &Sum) {
    for (int Distance = 16; Distance; Distance /= 2)
      Sum += __shfl_down_sync(~0U, Sum, Distance);
  };
  for (auto &Sums : Own.As)
    for (double *Sum :
         {&Sums.Squares, &Sums.Finite, &Sums.Filled, &Sums.Ordinary})
      Gather(*Sum);
  Gather(Own.LowerHalves);
  if (Thread % 32 == 0)
    Parts[Thread / 32] = Own;
}

/// Each warp adds up one group.
extern "C" __global__ void tally(const sdc::ThreadCounts *Threads,
                                 uint64_t Count, sdc::GroupCounts *Groups) {
  const uint64_t Group = (uint64_t{blockIdx.x} * blockDim.x + threadIdx.x) / 32,
                 First = Group * sdc::GroupThreads;
  sdc::GroupCounts Own = {};
  for (uint64_t At = First + threadIdx.x % 32;
       At < min(First + sdc::GroupThreads, Count); At += 32) {
    Own.Targets += Threads[At].Targets;
    Own.Untargeted += Threads[At].Untargeted;
    Own.Longest =
        max(Own.Longest, 0ULL + Threads[At].Targets + Threads[At].Rounds);
  }
  for (int Distance = 16; Distance; Distance /= 2) {
    Own.Targets += __shfl_down_sync(~0U, Own.Targets, Distance);
    Own.Untargeted += __shfl_down_sync(~0U, Own.Untargeted, Distance);
    Own.Longest =
        max(Own.Longest, __shfl_down_sync(~0U, Own.Longest, Distance));
  }
  if (threadIdx.x % 32 == 0 && First < Count)
    Groups[Group] = Own;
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

#endif
