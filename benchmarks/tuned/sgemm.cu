// A single-precision matrix product in which each thread keeps 8 by 8 sums in
// registers, and so has none to spare for twins.
#include "../Harness.h"

using namespace bench;

constexpr int Tile = 128, Depth = 8, Own = 8, Across = Tile / Own,
              Threads = Across * Across;

/// C (M by N) = A (M by K) times B (K by N), all row-major. M and N must be
/// multiples of Tile, and K of Depth.
__global__ void __launch_bounds__(Threads, 2)
    sgemmRegisters(const float *A, const float *B, float *C, int N, int K) {
  __shared__ float TileA[Depth][Tile], TileB[Depth][Tile];
  const int Self = threadIdx.x, X = Self % Across, Y = Self / Across;
  A += blockIdx.y * Tile * K;
  B += blockIdx.x * Tile;

  float Sums[Own][Own] = {};
  for (int First = 0; First < K; First += Depth) {
    for (int At = Self; At < Depth * Tile; At += Threads) {
      TileA[At % Depth][At / Depth] = A[At / Depth * K + First + At % Depth];
      TileB[At / Tile][At % Tile] = B[(First + At / Tile) * N + At % Tile];
    }
    __syncthreads();
    for (int Step = 0; Step < Depth; ++Step)
      for (int Row = 0; Row < Own; ++Row)
        for (int Column = 0; Column < Own; ++Column)
          Sums[Row][Column] +=
              TileA[Step][Y * Own + Row] * TileB[Step][Column * Across + X];
    __syncthreads();
  }
  C += (blockIdx.y * Tile + Y * Own) * N + blockIdx.x * Tile + X;
  for (int Row = 0; Row < Own; ++Row)
    for (int Column = 0; Column < Own; ++Column)
      C[Row * N + Column * Across] = Sums[Row][Column];
}

int main(int Argc, char **Argv) {
  Benchmark B("sgemm", Argc, Argv);
  const int M = B.size(4096, 256), N = M, K = B.size(1024, 64);

  auto LeftValue = B.floats(-1, 1);
  auto RightValue = B.floats(-1, 1);
  auto Left = B.generate<float>(M * K, LeftValue);
  auto Right = B.generate<float>(K * N, RightValue);
  auto Product = B.zeros<float>(M * N);

  auto Pass = [&] {
    B.launch("sgemmRegisters", [&] {
      sgemmRegisters<<<dim3(N / Tile, M / Tile), Threads>>>(Left, Right,
                                                            Product, N, K);
    });
  };
  auto Want = [&](size_t I) {
    double Sum = 0;
    for (int Step = 0; Step < K; ++Step)
      Sum += double{LeftValue(I / N * K + Step)} * RightValue(Step * N + I % N);
    return Sum;
  };
  return B.run(Pass,
               [&](Verifier &V) { V.expect("product", Product, 1e-3, Want); });
}
