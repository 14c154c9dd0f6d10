// A half-precision matrix product by Hopper's warpgroup instructions, which
// have no twins. Build it for sm_90a; on any other GPU it traps.
#include "../Harness.h"

#include <cuda_fp16.h>

using namespace bench;

constexpr int Rows = 64, Columns = 32, Depth = 64, Threads = 128,
              Sums = Rows * Columns / Threads;

/// The tensor cores read cores of 8 rows by 16 bytes, each in one piece.
constexpr int CoreRows = 8, CoresAcross = Depth * sizeof(__half) / 16,
              CoreBytes = 128;

/// Copies Depth columns of Count rows, which lie K apart.
__device__ void loadCores(uint4 *To, const __half *From, int Count, int K) {
  for (int At = threadIdx.x; At < Count * CoresAcross; At += Threads) {
    const int Row = At / CoresAcross, Core = At % CoresAcross;
    To[(Row / CoreRows * CoresAcross + Core) * CoreRows + Row % CoreRows] =
        reinterpret_cast<const uint4 *>(From + Row * K)[Core];
  }
}

/// The address, and the distances to the next core across and down.
__device__ uint64_t describe(const uint4 *Cores) {
  return (__cvta_generic_to_shared(Cores) & 0x3ffff) / 16 |
         uint64_t{CoreBytes / 16} << 16 |
         uint64_t{CoresAcross * CoreBytes / 16} << 32;
}

__device__ void multiply([[maybe_unused]] float (&Sum)[Sums],
                         [[maybe_unused]] const uint4 *A,
                         [[maybe_unused]] const uint4 *B) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  for (int Core = 0; Core < CoresAcross; Core += 2)
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 {%0, %1, %2, %3, "
        "%4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, %16, %17, 1, "
        "1, 1, 0, 0;"
        : "+f"(Sum[0]), "+f"(Sum[1]), "+f"(Sum[2]), "+f"(Sum[3]), "+f"(Sum[4]),
          "+f"(Sum[5]), "+f"(Sum[6]), "+f"(Sum[7]), "+f"(Sum[8]), "+f"(Sum[9]),
          "+f"(Sum[10]), "+f"(Sum[11]), "+f"(Sum[12]), "+f"(Sum[13]),
          "+f"(Sum[14]), "+f"(Sum[15])
        : "l"(describe(A + Core * CoreRows)),
          "l"(describe(B + Core * CoreRows)));
  asm volatile("wgmma.commit_group.sync.aligned; "
               "wgmma.wait_group.sync.aligned 0;" ::
                   : "memory");
  for (float &Each : Sum)
    asm volatile("" : "+f"(Each)::"memory");
  __syncthreads();
#else
  __trap();
#endif
}

/// A (M by K) and C (M by N) are row-major, and B (K by N) is column-major. The
/// sizes must be multiples of a block's.
__global__ void __launch_bounds__(Threads)
    wgmmaProduct(const __half *A, const __half *B, float *C, int N, int K) {
  __shared__ __align__(CoreBytes) uint4 CoresA[Rows * CoresAcross],
      CoresB[Columns * CoresAcross];
  float Sum[Sums] = {};
  for (int First = 0; First < K; First += Depth) {
    loadCores(CoresA, A + blockIdx.y * Rows * K + First, Rows, K);
    loadCores(CoresB, B + blockIdx.x * Columns * K + First, Columns, K);
    multiply(Sum, CoresA, CoresB);
  }
  // A warp has 16 rows, and each four of its lanes 8 columns of two of them.
  const int Lane = threadIdx.x % 32;
  C += (blockIdx.y * Rows + threadIdx.x / 32 * 16 + Lane / 4) * N +
       blockIdx.x * Columns + Lane % 4 * 2;
  for (int At = 0; At < Sums; ++At)
    C[At / 2 % 2 * 8 * N + At / 4 * 8 + At % 2] = Sum[At];
}

int main(int Argc, char **Argv) {
  Benchmark B("wgmma", Argc, Argv);
  const int M = B.size(2048, 128), N = M, K = B.size(2048, 256);

  // Multiples of 1/Scale are exact in half precision.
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
    B.launch("wgmmaProduct", [&] {
      wgmmaProduct<<<dim3(N / Columns, M / Rows), Threads>>>(Left, Right,
                                                             Product, N, K);
    });
  };
  auto Want = [&](size_t I) {
    int64_t Sum = 0;
    for (int Step = 0; Step < K; ++Step)
      Sum += LeftValue(I / N * K + Step) * RightValue(I % N * K + Step);
    return static_cast<double>(Sum) / Scale / Scale;
  };
  return B.run(Pass,
               [&](Verifier &V) { V.expect("product", Product, 2e-3, Want); });
}
