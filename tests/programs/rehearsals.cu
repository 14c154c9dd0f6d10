// Kernels that a rehearsal must survive, and ones that it must decline. It
// prints a checksum after each. With an argument, only that scene runs.
#include <cstdio>
#include <cstring>
#include <cuda_pipeline.h>
#include <mma.h>
#include <vector>

enum { Blocks = 600, Threads = 128, Cells = Blocks * Threads };

__device__ int cell() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void scale(const float *In, float *Out) {
  for (int At = cell(); At < Cells; At += gridDim.x * blockDim.x)
    Out[At] = sinf(In[At] * 1e6F) * In[At] + 0.3F;
}

__global__ void inPlace(const float *In, float *Out) {
  for (int At = cell(); At < Cells; At += gridDim.x * blockDim.x)
    Out[At] = 2 * In[At] + Out[At];
}

__global__ void inThreeDimensions(const float *In, float *Out) {
  const unsigned Block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x +
                         blockIdx.x,
                 At = Block * Threads + threadIdx.y * blockDim.x + threadIdx.x;
  if (At % 3)
    return;
  Out[At] = In[At] + gridDim.x;
}

/// A reduction that ran twice would count double.
__global__ void count(const float *In, float *Out) {
  atomicAdd(reinterpret_cast<int *>(Out) + static_cast<int>(In[cell()] * 50),
            1);
}

__global__ void sum(const float *In, float *Out) {
  extern __shared__ float Part[];
  Part[threadIdx.x] = In[cell()];
  for (unsigned Half = Threads / 2; Half; Half /= 2) {
    __syncthreads();
    if (threadIdx.x < Half)
      Part[threadIdx.x] += Part[threadIdx.x + Half];
  }
  if (!threadIdx.x)
    Out[blockIdx.x] = Part[0];
}

/// It stores what other blocks have left in shared memory, and then hides it.
__global__ void unset(const float *In, float *Out) {
  __shared__ float Left[Threads];
  Out[cell()] = Left[threadIdx.x];
  __syncthreads();
  Left[threadIdx.x] = In[cell()];
  __syncthreads();
  Out[cell()] = Left[threadIdx.x ^ 1];
}

__global__ void eitherSpace(const float *In, float *Out) {
  __shared__ float Own[Threads];
  Own[threadIdx.x] = 1;
  float *To = threadIdx.x % 2 ? Own + threadIdx.x : Out + Cells + cell();
  asm volatile("st.f32 [%0], %1;" ::"l"(To), "f"(static_cast<float>(cell()))
               : "memory");
  Out[cell()] = Own[threadIdx.x] + In[cell()];
}

__global__ void fetch(const float *In, float *Out) {
  __shared__ float Tile[Threads];
  __pipeline_memcpy_async(Tile + threadIdx.x, In + cell(), sizeof(float));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  Out[cell()] = Tile[Threads - 1 - threadIdx.x];
}

__global__ void multiply(const float *In, float *Out) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) half Tile[256];
  for (unsigned At = threadIdx.x; At < 256; At += 32)
    Tile[At] = In[blockIdx.x + At];
  __syncthreads();
  fragment<matrix_a, 16, 16, 16, half, row_major> A;
  fragment<matrix_b, 16, 16, 16, half, col_major> B;
  fragment<accumulator, 16, 16, 16, float> C;
  load_matrix_sync(A, Tile, 16);
  load_matrix_sync(B, Tile, 16);
  fill_fragment(C, 0);
  mma_sync(C, A, B, C);
  store_matrix_sync(Out + 256 * blockIdx.x, C, 16, mem_row_major);
}

/// Given one array twice, it indexes by what it has written.
__global__ void follow(const float *In, float *Out) {
  Out[cell()] = 0;
  __syncthreads();
  Out[Cells + cell()] = In[cell() + static_cast<int>(In[cell()])];
}

/// Its dry run misses its own write.
__global__ void readBack(const float *In, float *Out) {
  Out[cell()] = In[cell()];
  __syncthreads();
  Out[Cells + cell()] = Out[cell() ^ 1];
}

__global__ void steered(const float *In, float *Out) {
  Out[cell()] = 0;
  __syncthreads();
  Out[Cells + cell()] = In[static_cast<int>(Out[cell() ^ 1])];
}

__global__ void ticket(const float *, float *Out) {
  Out[1 + atomicAdd(reinterpret_cast<int *>(Out), 1) % 7] = 1;
}

__global__ void lastWins(const float *In, float *Out) {
  __shared__ float Winner;
  Winner = In[cell()];
  __syncthreads();
  Out[cell()] = Winner >= 0;
}

__global__ void timed(const float *In, float *Out) {
  Out[cell()] = In[cell()] + (clock64() < 0);
}

__global__ void publish(const float *In, float *Out) {
  *static_cast<volatile float *>(Out + cell()) = In[cell()];
}

// A name that is taken for CUDA's own, so that it may read what it likes.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" __device__ __noinline__ float __internal_defect(float Value) {
  unsigned Multiprocessor = 0;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(Multiprocessor));
  return Multiprocessor == 5 ? -Value : Value;
}

/// One multiprocessor flips two signs in each thread.
__global__ void defective(const float *In, float *Out) {
  Out[2 * cell()] = __internal_defect(In[cell()] + 1);
  Out[2 * cell() + 1] = __internal_defect(In[cell()] + 2);
}

int main(int Count, char **Words) {
  const struct {
    const char *Name;
    void (*Kernel)(const float *, float *);
    dim3 Grid = Blocks, Block = Threads;
    bool IsAliased = false;
  } Scenes[] = {{"scale", scale, 70},
                {"one block", scale, 1},
                {"in place", inPlace, 70},
                {"three dimensions", inThreeDimensions, {5, 12, 10}, {16, 8}},
                {"count", count},
                {"sum", sum},
                {"unset", unset},
                {"either space", eitherSpace},
                {"fetch", fetch},
                {"multiply", multiply, 300, 32},
                {"aliased in place", inPlace, 70, Threads, true},
                {"aliased", follow, Blocks, Threads, true},
                {"read back", readBack},
                {"steered", steered},
                {"ticket", ticket},
                {"last wins", lastWins},
                {"timed", timed},
                {"publish", publish},
                {"defective", defective}};
  std::vector<float> Given(2 * Cells);
  for (int At = 0; At < 2 * Cells; ++At)
    Given[At] = static_cast<float>(At * 37 % 1009) / 1009;
  const size_t Bytes = Given.size() * sizeof(float);
  float *In = nullptr, *Outs[2] = {};
  cudaStream_t Streams[2] = {};
  cudaMalloc(&In, Bytes);
  cudaMemcpy(In, Given.data(), Bytes, cudaMemcpyHostToDevice);
  for (int Lane = 0; Lane < 2; ++Lane) {
    cudaMalloc(&Outs[Lane], Bytes);
    cudaStreamCreate(&Streams[Lane]);
  }

  for (const auto &Scene : Scenes) {
    if (Count > 1 ? std::strcmp(Words[1], Scene.Name) != 0
                  : Scene.Kernel == defective)
      continue;
    for (float *Out : Outs)
      cudaMemset(Out, Scene.IsAliased ? 0x50 : 0, Bytes);
    for (int Step = 0; Step < 10; ++Step) {
      float *Out = Outs[Step % 2];
      Scene.Kernel<<<Scene.Grid, Scene.Block, Threads * sizeof(float),
                     Streams[Step % 2]>>>(Scene.IsAliased ? Out : In, Out);
      if (Step == 5)
        cudaDeviceSynchronize();
    }
    unsigned long long Sum = 0;
    std::vector<unsigned> Result(Given.size());
    for (const float *Out : Outs) {
      cudaMemcpy(Result.data(), Out, Bytes, cudaMemcpyDeviceToHost);
      for (const unsigned Word : Result)
        Sum = Sum * 1000003 + Word;
    }
    std::printf("%s: %llx, %s\n", Scene.Name, Sum,
                cudaGetErrorName(cudaGetLastError()));
  }
}
