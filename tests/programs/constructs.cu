// More fault-free kernels, beside hazards.cu: the PTX that is hardest to lift,
// and values that two copies could disagree on. Prints a hash for each.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#include <cassert>
#include <cstdint>
#include <cstdio>
#include <vector>

constexpr int Count = 1 << 14, Threads = 128;

__device__ int globalId() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void jumpTable(const float *In, float *Out) {
  const int I = globalId();
  float X = In[I];
  asm("{ .reg .f32 t; targets: .branchtargets A, B, C, A;\n"
      "brx.idx %1, targets;\n"
      "A: add.f32 t, %0, 1.0; bra DONE;\n"
      "B: { .reg .f32 t; mul.f32 t, %0, 3.0; mov.f32 %0, t; }\n"
      "C: neg.f32 t, %0;\n"
      "DONE: mov.f32 %0, t; }"
      : "+f"(X)
      : "r"(I & 3));
  Out[I] = X;
}

__device__ __noinline__ float twice(float X) { return 2 * X; }
__device__ __noinline__ float root(float X) { return sqrtf(X); }
__device__ float (*Functions[])(float) = {twice, root};

__global__ void functionPointers(const float *In, float *Out) {
  const int I = globalId();
  Out[I] = Functions[I & 1](In[I]);
}

// ptxas fuses the multiplication inside an approximate quotient with a sum.
__global__ void approximateQuotients(const float *In, float *Out) {
  const int I = globalId();
  const float A = In[I], B = In[I ^ 1], C = In[I ^ 2];
  const float Kept = __fdividef(C, A);
  Out[I] = (__fdividef(A, B) + C) * (B - __fdividef(B, C)) + __expf(A) * Kept;
  Out[Count + I] = (Kept - B) * (__log2f(C) + A) + rsqrtf(B);
}

__global__ void halves(const float *In, float *Out) {
  const int I = globalId();
  const __half2 A = __floats2half2_rn(In[I], In[I ^ 1]),
                B = __floats2half2_rn(In[I ^ 2], In[I ^ 3]);
  const __half2 Kept = __hmul2(A, A);
  const __half2 Sum = __hsub2(__hadd2(__hmul2(A, B), Kept), __hmul2(B, B));
  const __nv_bfloat16 C = __float2bfloat16(In[I]);
  Out[I] = __low2float(Sum) + __high2float(__hmax2(Sum, Kept)) +
           __bfloat162float(__hadd(__hmul(C, C), C));
}

// Which of two NaNs comes out depends on the order of the operands.
__global__ void doubleNans(const float *In, float *Out) {
  const int I = globalId();
  const double A = __hiloint2double(0x7ff80000 | I, __float_as_int(In[I]));
  const double B = __hiloint2double(0xfff80001, __float_as_int(In[I ^ 1]));
  double Sum = In[I];
  for (int K = 0; K < 3 + (I & 3); ++K)
    Sum = (A + B) * Sum - B * A;
  reinterpret_cast<double *>(Out + Count)[I] = Sum;
  Out[I] = isnan(Sum) + sin(1e9 * In[I]) / In[I ^ 2];
}

// Some lanes read from lanes that have left, and throw the value away.
__global__ void absentLanes(const float *In, float *Out) {
  const int I = globalId(), Lane = I & 31;
  if (Lane >= 20)
    return;
  float Sum = In[I];
  for (int Step = 16; Step > 0; Step /= 2)
    Sum += __shfl_down_sync(0xfffff, Sum, Step);
  Out[Count + I] = Sum;
  Out[I] = __shfl_xor_sync(0xfffff, In[I], 1);
}

// Barriers and full masks count only the lanes that have not left.
__global__ void earlyLeavers(const float *In, float *Out) {
  __shared__ float Tile[Threads];
  const int I = globalId();
  if (threadIdx.x % 32 >= 24 || threadIdx.x >= 72)
    return;
  Tile[threadIdx.x] = In[I];
  __syncthreads();
  Out[I] = Tile[threadIdx.x ^ 7] + __popc(__ballot_sync(~0U, In[I] > 1));
}

// The two sides meet at different shuffles.
__global__ void splitShuffle(const float *In, float *Out) {
  const int I = globalId();
  if (I & 1)
    Out[I] = __shfl_xor_sync(~0U, In[I] * 2, 1);
  else
    Out[Count + I] = expf(__shfl_xor_sync(~0U, In[I], 1));
}

__global__ void sharedRace(const float *In, float *Out) {
  __shared__ int Board[32];
  extern __shared__ float Tile[];
  const int I = globalId();
  Board[I & 31] = 1;
  __pipeline_memcpy_async(&Tile[threadIdx.x], &In[I], sizeof(float));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  int Seen = 0;
  for (int Round = 0; Round < 64; ++Round) {
    Board[(I + Round) & 31] = I + 1;
    Seen += Board[(I * 3 + Round) & 31] > 0;
  }
  Out[I] = Seen + Tile[threadIdx.x ^ 5] + __syncthreads_count(In[I] > 1);
}

__device__ __noinline__ void leaveIf(bool Leave) {
  if (Leave)
    asm volatile("exit;");
}

__global__ void stackAndExit(const float *In, float *Out) {
  const int I = globalId();
  float Local[16];
  for (int K = 0; K < 16; ++K)
    Local[K] = In[I ^ K];
  Out[I] = Local[static_cast<int>(In[I] * 64) & 15];
  assert(Out[I] > 0);
  leaveIf(I % 3 == 0);
  Out[I] += 1;
}

int main() {
  const struct {
    const char *Name;
    void (*Kernel)(const float *, float *);
    /// Beyond this, the output is undefined or holds NaNs of any payload.
    int Hashed;
  } Cases[] = {{"jump-table", jumpTable, Count},
               {"function-pointers", functionPointers, Count},
               {"approximate-quotients", approximateQuotients, 2 * Count},
               {"halves", halves, Count},
               {"double-nans", doubleNans, Count},
               {"absent-lanes", absentLanes, Count},
               {"early-leavers", earlyLeavers, Count},
               {"split-shuffle", splitShuffle, 2 * Count},
               {"shared-race", sharedRace, Count},
               {"stack-and-exit", stackAndExit, Count}};
  std::vector<float> Host(Count);
  uint32_t State = 1;
  for (float &X : Host) {
    State = State * 1664525U + 1013904223U;
    X = 0.5F + (State >> 8) * 0x1p-24F;
  }
  float *In = nullptr, *Out = nullptr;
  cudaMalloc(&In, Count * sizeof(float));
  cudaMalloc(&Out, 3 * Count * sizeof(float));
  cudaMemcpy(In, Host.data(), Count * sizeof(float), cudaMemcpyHostToDevice);
  for (const auto &Case : Cases) {
    cudaMemset(Out, 0, 3 * Count * sizeof(float));
    Case.Kernel<<<Count / Threads, Threads, Threads * sizeof(float)>>>(In, Out);
    std::vector<uint32_t> Words(Case.Hashed);
    cudaMemcpy(Words.data(), Out, Words.size() * 4, cudaMemcpyDeviceToHost);
    if (const cudaError_t Status = cudaGetLastError()) {
      std::printf("%s: %s\n", Case.Name, cudaGetErrorString(Status));
      return 1;
    }
    unsigned long long Hash = 0;
    for (const uint32_t Word : Words)
      Hash = (Hash ^ Word) * 0x100000001b3U + 1;
    std::printf("%s %016llx\n", Case.Name, Hash);
  }
}
