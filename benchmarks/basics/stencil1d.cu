// A 1-D stencil of radius 4, with its data read through three kinds of load.
// The input carries a halo of Radius elements at each end.
#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 256;
constexpr int Radius = 4;
constexpr int Taps = 2 * Radius + 1;

__constant__ float ConstantWeights[Taps];

static __device__ void applyStencil(const float *In, const float *Weights,
                                    float *Out, int N) {
  int T = blockIdx.x * blockDim.x + threadIdx.x;
  if (T >= N)
    return;
  float Sum = 0;
  for (int Tap = 0; Tap < Taps; ++Tap)
    Sum += Weights[Tap] * In[T + Tap];
  Out[T] = Sum;
}

__global__ void stencilConstant(const float *In, float *Out, int N) {
  applyStencil(In, ConstantWeights, Out, N);
}

__global__ void stencilGlobal(const float *In, const float *Weights, float *Out,
                              int N) {
  applyStencil(In, Weights, Out, N);
}

__global__ void stencilRestrict(const float *__restrict__ In,
                                const float *__restrict__ Weights,
                                float *__restrict__ Out, int N) {
  applyStencil(In, Weights, Out, N);
}

int main(int Argc, char **Argv) {
  Benchmark B("stencil1d", Argc, Argv);
  const int N = B.size(1 << 26, 12 << 10);
  const unsigned Grid = blocksFor(N, BlockSize);

  auto Value = B.floats(-1, 1);
  auto Weight = B.floats(-1, 1);
  auto In = B.generate<float>(N + 2 * Radius, Value);
  auto Weights = B.generate<float>(Taps, Weight);
  auto Constant = B.zeros<float>(N);
  auto Global = B.zeros<float>(N);
  auto Restrict = B.zeros<float>(N);
  fillConstant(ConstantWeights, Weight);

  auto Pass = [&] {
    B.launch("stencilConstant",
             [&] { stencilConstant<<<Grid, BlockSize>>>(In, Constant, N); });
    B.launch("stencilGlobal", [&] {
      stencilGlobal<<<Grid, BlockSize>>>(In, Weights, Global, N);
    });
    B.launch("stencilRestrict", [&] {
      stencilRestrict<<<Grid, BlockSize>>>(In, Weights, Restrict, N);
    });
  };
  auto Want = [&](size_t I) {
    double Sum = 0;
    for (int Tap = 0; Tap < Taps; ++Tap)
      Sum += double{Weight(Tap)} * Value(I + Tap);
    return Sum;
  };
  return B.run(Pass, [&](Verifier &V) {
    V.expect("constant", Constant, 1e-5, Want);
    V.expect("global", Global, 1e-5, Want);
    V.expect("restrict", Restrict, 1e-5, Want);
  });
}
