// The first steps of Gaussian elimination of A x = b, without pivoting. A step
// clears one column below the diagonal.
#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 256;

/// How much of the pivot's row each later row must lose.
__global__ void gaussianMultipliers(const float *A, float *Multipliers, int N,
                                    int Pivot) {
  int Row = Pivot + 1 + blockIdx.x * blockDim.x + threadIdx.x;
  if (Row < N)
    Multipliers[Row] = A[Row * N + Pivot] / A[Pivot * N + Pivot];
}

__global__ void gaussianEliminate(float *A, float *Right,
                                  const float *Multipliers, int N, int Pivot) {
  int Column = Pivot + blockIdx.x * blockDim.x + threadIdx.x;
  int Row = Pivot + 1 + blockIdx.y * blockDim.y + threadIdx.y;
  if (Row >= N || Column >= N)
    return;
  float Multiplier = Multipliers[Row];
  A[Row * N + Column] -= Multiplier * A[Pivot * N + Column];
  if (Column == Pivot)
    Right[Row] -= Multiplier * Right[Pivot];
}

/// Finishes each row before the next, which keeps it in the cache.
static void eliminate(std::vector<float> &A, std::vector<float> &Right,
                      int Pivots) {
  const int N = Right.size();
  for (int Row = 1; Row < N; ++Row) {
    for (int Pivot = 0; Pivot < min(Row, Pivots); ++Pivot) {
      float Multiplier = A[Row * N + Pivot] / A[Pivot * N + Pivot];
      for (int Column = Pivot; Column < N; ++Column)
        A[Row * N + Column] -= Multiplier * A[Pivot * N + Column];
      Right[Row] -= Multiplier * Right[Pivot];
    }
  }
}

int main(int Argc, char **Argv) {
  Benchmark B("gaussian", Argc, Argv);
  const int N = B.size(4096, 128), Pivots = B.size(16, 6);
  const dim3 Block(32, 8);

  auto Entry = B.floats(-1, 1);
  auto Value = B.floats(-1, 1);
  std::vector<float> HostA(N * N), HostRight(N);
  for (int I = 0; I < N * N; ++I)
    HostA[I] = Entry(I);
  for (int I = 0; I < N; ++I) {
    // A heavy diagonal makes pivoting unnecessary.
    HostA[I * N + I] += 2 * sqrtf(N);
    HostRight[I] = Value(I);
  }
  auto InitialA = B.generate<float>(N * N, [&](size_t I) { return HostA[I]; });
  auto InitialRight = B.generate<float>(N, Value);
  auto A = B.zeros<float>(N * N);
  auto Right = B.zeros<float>(N);
  auto Multipliers = B.zeros<float>(N);

  auto Pass = [&] {
    A.copyFrom(InitialA);
    Right.copyFrom(InitialRight);
    for (int Pivot = 0; Pivot < Pivots; ++Pivot) {
      const int Rows = N - Pivot - 1;
      B.launch("gaussianMultipliers", [&] {
        gaussianMultipliers<<<blocksFor(Rows, BlockSize), BlockSize>>>(
            A, Multipliers, N, Pivot);
      });
      B.launch("gaussianEliminate", [&] {
        gaussianEliminate<<<blocksFor(Rows + 1, Rows, Block), Block>>>(
            A, Right, Multipliers, N, Pivot);
      });
    }
  };
  return B.run(Pass, [&](Verifier &V) {
    eliminate(HostA, HostRight, Pivots);
    V.expectAll("A", A, 1e-5, [&](size_t I) { return HostA[I]; });
    V.expectAll("b", Right, 1e-5, [&](size_t I) { return HostRight[I]; });
  });
}
