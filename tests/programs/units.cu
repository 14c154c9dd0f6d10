// One kernel for each kind of instruction that needs special handling, so that
// a campaign shows each one's coverage apart.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdio>
#include <vector>

constexpr int Threads = 128, Blocks = 4, Count = Threads * Blocks, Rounds = 4;

static __device__ int globalIndex() {
  return blockIdx.x * Threads + threadIdx.x;
}

extern "C" __global__ void shuffles(const float *In, float *Out) {
  float X = In[globalIndex()];
  for (int Round = 0; Round < Rounds; ++Round) {
    X += __shfl_xor_sync(~0U, X, 1 << Round);
    X -= __shfl_up_sync(~0U, X, Round + 1) * 0.5f;
    X += __shfl_sync(~0U, X, threadIdx.x * 7 + Round) * 0.25f;
  }
  Out[globalIndex()] = X;
}

extern "C" __global__ void votes(const float *In, float *Out) {
  unsigned X = __float_as_uint(In[globalIndex()]) >> 8;
  for (int Round = 0; Round < Rounds; ++Round) {
    X ^= __ballot_sync(~0U, X >> Round & 1);
    X += __match_any_sync(~0U, X & 3);
    X += __any_sync(~0U, X % 64 == 0) + __reduce_add_sync(~0U, X);
  }
  Out[globalIndex()] = X % 65521;
}

extern "C" __global__ void sharedTiles(const float *In, float *Out) {
  __shared__ float Tile[Threads];
  float X = In[globalIndex()];
  for (int Round = 0; Round < Rounds; ++Round) {
    Tile[threadIdx.x] = X;
    __syncthreads();
    X += Tile[(threadIdx.x * 5 + Round) % Threads] - Tile[Round];
    __syncthreads();
  }
  Out[globalIndex()] = X;
}

extern "C" __global__ void halves(const float *In, float *Out) {
  const float X = In[globalIndex()];
  __half One = __float2half(X);
  __half2 Pair = __floats2half2_rn(X, 1 - X);
  __nv_bfloat162 Brain = __floats2bfloat162_rn(X, -X);
  for (int Round = 0; Round < Rounds; ++Round) {
    One = __hfma(One, __float2half(0.75f), __low2half(Pair));
    Pair = __hfma2(Pair, __floats2half2_rn(0.5f, -0.25f), __half2half2(One));
    Brain =
        __hfma2(Brain, __float2bfloat162_rn(0.5f), __lowhigh2highlow(Brain));
  }
  Out[globalIndex()] = __half2float(hexp(__habs(One) * __float2half(0.125f))) +
                       __high2float(Pair) + __low2float(Brain);
}

extern "C" __global__ void tensors(const float *In, float *Out) {
  __shared__ __align__(16) __half2 Tile[Threads * 4];
  for (int Part = 0; Part < 4; ++Part)
    Tile[threadIdx.x * 4 + Part] =
        __floats2half2_rn(In[globalIndex()], Part * 0.25f);
  __syncthreads();
  float Sum[4] = {};
  for (int Round = 0; Round < Rounds; ++Round) {
    unsigned A[4];
    asm volatile(
        "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
        : "=r"(A[0]), "=r"(A[1]), "=r"(A[2]), "=r"(A[3])
        : "r"(static_cast<unsigned>(__cvta_generic_to_shared(
            Tile + (threadIdx.x + 32 * Round) % Threads * 4))));
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, "
        "{%4, %5, %6, %7}, {%5, %6}, {%0, %1, %2, %3};"
        : "+f"(Sum[0]), "+f"(Sum[1]), "+f"(Sum[2]), "+f"(Sum[3])
        : "r"(A[0]), "r"(A[1]), "r"(A[2]), "r"(A[3]));
  }
  Out[globalIndex()] = Sum[0] - Sum[1] + Sum[2] * Sum[3];
}

static __device__ __noinline__ float bend(float X, float Y) {
  for (int Round = 0; Round < Rounds; ++Round)
    X = fmaf(X, 0.5f, Y) - X * X * 0.125f;
  return X;
}

static __device__ __noinline__ float twice(float X) {
  return bend(X, 0.25f) + bend(0.5f, X);
}

extern "C" __global__ void calls(const float *In, float *Out) {
  const float X = In[globalIndex()];
  Out[globalIndex()] = bend(twice(X), X) + X;
}

int main() {
  std::vector<float> Values(Count);
  for (int I = 0; I < Count; ++I)
    Values[I] = (I * 7919 % 1009 + 1) / 1013.0f;
  float *In = nullptr, *Out = nullptr;
  cudaMalloc(&In, Count * sizeof(float));
  cudaMalloc(&Out, Count * sizeof(float));
  cudaMemcpy(In, Values.data(), Count * sizeof(float), cudaMemcpyHostToDevice);
  for (const auto Kernel :
       {shuffles, votes, sharedTiles, halves, tensors, calls}) {
    Kernel<<<Blocks, Threads>>>(In, Out);
    cudaMemcpy(Values.data(), Out, Count * sizeof(float),
               cudaMemcpyDeviceToHost);
    double Sum = 0;
    for (const float Value : Values)
      Sum = Sum * 0.999 + Value;
    std::printf("%a\n", Sum);
  }
  return cudaGetLastError() != cudaSuccess;
}
