// A half-precision matrix product on the tensor cores, summed in single
// precision. Each warp computes one 16x16 tile of the result.
#include "../Harness.h"

#include <mma.h>

using namespace bench;
namespace wmma = nvcuda::wmma;

constexpr int Tile = 16;
constexpr int WarpsAcross = 4, WarpsDown = 2;

/// A (M by K) and C (M by N) are row-major, and B (K by N) is column-major. All
/// three sizes must be multiples of Tile.
__global__ void wmmaProduct(const __half *A, const __half *B, float *C, int M,
                            int N, int K) {
  int Column = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize * Tile;
  int Row = (blockIdx.y * blockDim.y + threadIdx.y) * Tile;
  if (Row >= M || Column >= N)
    return;

  wmma::fragment<wmma::matrix_a, Tile, Tile, Tile, __half, wmma::row_major>
      Left;
  wmma::fragment<wmma::matrix_b, Tile, Tile, Tile, __half, wmma::col_major>
      Right;
  wmma::fragment<wmma::accumulator, Tile, Tile, Tile, float> Sum;
  wmma::fill_fragment(Sum, 0.0f);
  for (int Step = 0; Step < K; Step += Tile) {
    wmma::load_matrix_sync(Left, A + Row * K + Step, K);
    wmma::load_matrix_sync(Right, B + Column * K + Step, K);
    wmma::mma_sync(Sum, Left, Right, Sum);
  }
  wmma::store_matrix_sync(C + Row * N + Column, Sum, N, wmma::mem_row_major);
}

int main(int Argc, char **Argv) {
  Benchmark B("wmma", Argc, Argv);
  const int M = B.size(2048, 64), N = M, K = B.size(2048, 512);
  const dim3 Block(32 * WarpsAcross, WarpsDown);
  const dim3 Grid = blocksFor(N / Tile, M / Tile, dim3(WarpsAcross, WarpsDown));

  // Multiples of 1/Scale are exact in half precision, so the reference can sum
  // their numerators as integers.
  const int Scale = 2048;
  auto LeftValue = B.integers(-Scale, Scale);
  auto RightValue = B.integers(-Scale, Scale);
  auto Halves = [&](int Size, RandomIntegers Numerator) {
    return B.generate<__half>(Size, [&](size_t I) {
      return __float2half(static_cast<float>(Numerator(I)) / Scale);
    });
  };
  auto Left = Halves(M * K, LeftValue);
  auto Right = Halves(N * K, RightValue);
  auto Product = B.zeros<float>(M * N);

  auto Pass = [&] {
    B.launch("wmmaProduct", [&] {
      wmmaProduct<<<Grid, Block>>>(Left, Right, Product, M, N, K);
    });
  };
  auto Want = [&](size_t I) {
    int64_t Sum = 0;
    for (int Step = 0; Step < K; ++Step)
      Sum += LeftValue(I / N * K + Step) * RightValue(I % N * K + Step);
    return static_cast<double>(Sum) / Scale / Scale;
  };
  // Tensor cores truncate as they add, so their errors do not cancel.
  return B.run(Pass,
               [&](Verifier &V) { V.expect("product", Product, 2e-3, Want); });
}
