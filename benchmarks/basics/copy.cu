// Copies an array with coalesced reads, and gathers from it with strided ones.
#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 256;

__global__ void copyCoalesced(const float *In, float *Out, unsigned N) {
  unsigned T = blockIdx.x * blockDim.x + threadIdx.x;
  if (T < N)
    Out[T] = In[T];
}

/// N must be a power of two, so that the product may wrap.
__global__ void copyStrided(const float *In, float *Out, unsigned N,
                            unsigned Stride) {
  unsigned T = blockIdx.x * blockDim.x + threadIdx.x;
  if (T < N)
    Out[T] = In[T * Stride % N];
}

int main(int Argc, char **Argv) {
  Benchmark B("copy", Argc, Argv);
  const unsigned N = B.size(1 << 24, 1 << 14), Stride = 1024;
  const unsigned Grid = blocksFor(N, BlockSize);

  auto Value = B.floats(-1, 1);
  auto In = B.generate<float>(N, Value);
  auto Coalesced = B.zeros<float>(N);
  auto Strided = B.zeros<float>(N);

  auto Pass = [&] {
    B.launch("copyCoalesced",
             [&] { copyCoalesced<<<Grid, BlockSize>>>(In, Coalesced, N); });
    B.launch("copyStrided",
             [&] { copyStrided<<<Grid, BlockSize>>>(In, Strided, N, Stride); });
  };
  return B.run(Pass, [&](Verifier &V) {
    V.expect("coalesced", Coalesced, 0, Value);
    V.expect("strided", Strided, 0,
             [&](size_t I) { return Value(I * Stride % N); });
  });
}
