// A single-precision matrix product through tiles in shared memory.
#include "../Harness.h"

using namespace bench;

constexpr int Tile = 16;

/// C (M by N) = A (M by K) times B (K by N), all row-major.
__global__ void gemmTiled(const float *A, const float *B, float *C, int M,
                          int N, int K) {
  __shared__ float TileA[Tile][Tile], TileB[Tile][Tile];
  int X = threadIdx.x, Column = blockIdx.x * Tile + X;
  int Y = threadIdx.y, Row = blockIdx.y * Tile + Y;

  float Sum = 0;
  for (int First = 0; First < K; First += Tile) {
    TileA[Y][X] = Row < M && First + X < K ? A[Row * K + First + X] : 0;
    TileB[Y][X] = Column < N && First + Y < K ? B[(First + Y) * N + Column] : 0;
    __syncthreads();
    for (int Step = 0; Step < Tile; ++Step)
      Sum += TileA[Y][Step] * TileB[Step][X];
    __syncthreads();
  }
  if (Row < M && Column < N)
    C[Row * N + Column] = Sum;
}

int main(int Argc, char **Argv) {
  Benchmark B("gemm", Argc, Argv);
  const int M = B.size(2048, 64), N = M, K = B.size(2048, 384);
  const dim3 Block(Tile, Tile), Grid = blocksFor(N, M, Block);

  auto LeftValue = B.floats(-1, 1);
  auto RightValue = B.floats(-1, 1);
  auto Left = B.generate<float>(M * K, LeftValue);
  auto Right = B.generate<float>(K * N, RightValue);
  auto Product = B.zeros<float>(M * N);

  auto Pass = [&] {
    B.launch("gemmTiled", [&] {
      gemmTiled<<<Grid, Block>>>(Left, Right, Product, M, N, K);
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
