// Histograms of 14-bit samples: a coarse one that each block first gathers in
// shared memory, and a full one, too large for that, by global atomics.
#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 256;
constexpr int Levels = 1 << 14, CoarseBins = 256;
constexpr int LevelsPerBin = Levels / CoarseBins;

__global__ void histogramShared(const uint16_t *Samples, unsigned *Counts,
                                int N) {
  __shared__ unsigned Local[CoarseBins];
  for (int Bin = threadIdx.x; Bin < CoarseBins; Bin += blockDim.x)
    Local[Bin] = 0;
  __syncthreads();
  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < N;
       I += gridDim.x * blockDim.x)
    atomicAdd(&Local[Samples[I] / LevelsPerBin], 1u);
  __syncthreads();
  for (int Bin = threadIdx.x; Bin < CoarseBins; Bin += blockDim.x)
    if (Local[Bin])
      atomicAdd(&Counts[Bin], Local[Bin]);
}

__global__ void histogramGlobal(const uint16_t *Samples, unsigned *Counts,
                                int N) {
  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < N;
       I += gridDim.x * blockDim.x)
    atomicAdd(&Counts[Samples[I]], 1u);
}

int main(int Argc, char **Argv) {
  Benchmark B("histogram", Argc, Argv);
  const int N = B.size(1 << 25, 1 << 16), Grid = B.size(2048, 16);

  // The sum of two draws makes the middle bins the busiest.
  auto First = B.integers(0, Levels / 2);
  auto Second = B.integers(0, Levels / 2);
  auto Sample = [&](size_t I) { return First(I) + Second(I); };
  auto Samples = B.generate<uint16_t>(N, Sample);
  auto Coarse = B.zeros<unsigned>(CoarseBins);
  auto Full = B.zeros<unsigned>(Levels);

  auto Pass = [&] {
    Coarse.fillBytes(0);
    Full.fillBytes(0);
    B.launch("histogramShared",
             [&] { histogramShared<<<Grid, BlockSize>>>(Samples, Coarse, N); });
    B.launch("histogramGlobal",
             [&] { histogramGlobal<<<Grid, BlockSize>>>(Samples, Full, N); });
  };
  return B.run(Pass, [&](Verifier &V) {
    std::vector<int> WantFull(Levels), WantCoarse(CoarseBins);
    for (int I = 0; I < N; ++I)
      ++WantFull[Sample(I)];
    for (int Level = 0; Level < Levels; ++Level)
      WantCoarse[Level / LevelsPerBin] += WantFull[Level];
    V.expectAll("coarse", Coarse, 0, [&](size_t I) { return WantCoarse[I]; });
    V.expectAll("full", Full, 0, [&](size_t I) { return WantFull[I]; });
  });
}
