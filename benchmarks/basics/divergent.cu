// A chain of dependent fmaf, of one length in every lane or of two by lane.
#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 256;

static __host__ __device__ float iterate(float X, int Rounds) {
  for (int Round = 0; Round < Rounds; ++Round)
    X = fmaf(X, 1.001f, 0.001f);
  return X;
}

__global__ void loopUniform(const float *In, float *Out, int N, int Rounds) {
  int T = blockIdx.x * blockDim.x + threadIdx.x;
  if (T < N)
    Out[T] = iterate(In[T], Rounds);
}

__global__ void loopDivergent(const float *In, float *Out, int N,
                              int EvenRounds, int OddRounds) {
  int T = blockIdx.x * blockDim.x + threadIdx.x;
  if (T < N)
    Out[T] = iterate(In[T], threadIdx.x % 2 ? OddRounds : EvenRounds);
}

int main(int Argc, char **Argv) {
  Benchmark B("divergent", Argc, Argv);
  const int N = B.size(1 << 24, 1 << 13), Rounds = 100, Few = 10, Many = 200;
  const unsigned Grid = blocksFor(N, BlockSize);

  auto Start = B.floats(0, 1);
  auto In = B.generate<float>(N, Start);
  auto Uniform = B.zeros<float>(N);
  auto Divergent = B.zeros<float>(N);

  auto Pass = [&] {
    B.launch("loopUniform",
             [&] { loopUniform<<<Grid, BlockSize>>>(In, Uniform, N, Rounds); });
    B.launch("loopDivergent", [&] {
      loopDivergent<<<Grid, BlockSize>>>(In, Divergent, N, Few, Many);
    });
  };
  // fmaf rounds once, alike on both processors, so no tolerance is needed.
  return B.run(Pass, [&](Verifier &V) {
    V.expect("uniform", Uniform, 0,
             [&](size_t I) { return iterate(Start(I), Rounds); });
    V.expect("divergent", Divergent, 0,
             [&](size_t I) { return iterate(Start(I), I % 2 ? Many : Few); });
  });
}
