// Launches of the sizes and kinds that real programs make. It prints a
// checksum. usage: large solver|crowded|cluster|graph|sums STEPS [SIDE]
#include <cooperative_groups.h>
#include <cstdio>
#include <string>
#include <vector>

__global__ void relax(const float *In, float *Out, int Side) {
  const int X = blockIdx.x * blockDim.x + threadIdx.x,
            Y = blockIdx.y * blockDim.y + threadIdx.y, Z = blockIdx.z,
            At = (Z * Side + Y) * Side + X;
  if (min(X, min(Y, Z)) == 0 || max(X, max(Y, Z)) == Side - 1)
    return;
  Out[At] = (In[At - 1] + In[At + 1] + In[At - Side] + In[At + Side] +
             In[At - Side * Side] + In[At + Side * Side]) /
            6;
}

/// Its blocks take nearly all of a multiprocessor's registers.
__global__ void __launch_bounds__(1024) crowded(const float *In, float *Out) {
  enum { Held = 48 };
  const int At = blockIdx.x * blockDim.x + threadIdx.x;
  float Values[Held];
#pragma unroll
  for (int Index = 0; Index < Held; ++Index)
    Values[Index] = In[At + Index];
#pragma unroll 1
  for (int Round = 0; Round < 3; ++Round)
#pragma unroll
    for (int Index = 0; Index < Held; ++Index)
      Values[Index] +=
          Values[(Index + 7) % Held] * Values[(Index + 1) % Held] / 64;
  float Sum = 0;
  for (const float Value : Values)
    Sum += Value;
  Out[At] = __shfl_xor_sync(~0U, sqrtf(Sum), 1);
}

__global__ void __cluster_dims__(2, 1, 1) trade(const float *In, float *Out) {
#ifdef __CUDA_ARCH__
  __shared__ float Own[128];
  const auto Pair = cooperative_groups::this_cluster();
  const int At = blockIdx.x * blockDim.x + threadIdx.x;
  Own[threadIdx.x] = In[At];
  __syncthreads();
  Pair.sync();
  Out[At] = Own[threadIdx.x ^ 1] +
            Pair.map_shared_rank(Own, Pair.block_rank() ^ 1)[threadIdx.x];
  Pair.sync();
#endif
}

__global__ void sum(const float *In, float *Out) {
  const int At = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(reinterpret_cast<int *>(Out) + At % 4096,
            static_cast<int>(In[At] * 100));
}

int main(int Count, char **Words) {
  const std::string Way = Words[1];
  const int Steps = std::stoi(Words[2]),
            Side = Count > 3 ? std::stoi(Words[3]) : 64,
            Cells = Side * Side * Side;
  std::vector<float> Data(Cells);
  for (int At = 0; At < Cells; ++At)
    Data[At] = static_cast<float>(1 + At % 997) / 999;
  const size_t Bytes = Cells * sizeof(float);
  float *In = nullptr, *Out = nullptr;
  cudaStream_t Stream = nullptr;
  cudaStreamCreate(&Stream);
  for (float **Array : {&In, &Out}) {
    cudaMalloc(Array, Bytes);
    cudaMemcpy(*Array, Data.data(), Bytes, cudaMemcpyHostToDevice);
  }
  const auto Advance = [&] {
    if (Way == "crowded")
      crowded<<<4, 1024, 0, Stream>>>(In, Out);
    else if (Way == "cluster")
      trade<<<8, 128, 0, Stream>>>(In, Out);
    else if (Way == "sums")
      sum<<<Cells / 256, 256, 0, Stream>>>(In, Out);
    else
      relax<<<dim3(Side / 32, Side / 8, Side), dim3(32, 8), 0, Stream>>>(
          In, Out, Side);
    std::swap(In, Out);
  };

  if (Way == "graph") {
    cudaGraph_t Graph = nullptr;
    cudaGraphExec_t Instance = nullptr;
    cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal);
    Advance();
    Advance();
    cudaStreamEndCapture(Stream, &Graph);
    cudaGraphInstantiate(&Instance, Graph, 0);
    cudaGraphDestroy(Graph);
    for (int At = 0; At < Steps; At += 2)
      cudaGraphLaunch(Instance, Stream);
  } else {
    for (int At = 0; At < Steps; ++At)
      Advance();
  }

  std::vector<unsigned> Result(Cells);
  cudaMemcpy(Result.data(), In, Bytes, cudaMemcpyDeviceToHost);
  unsigned long long Sum = 0;
  for (const unsigned Word : Result)
    Sum = Sum * 1000003 + Word;
  std::printf("%llx, %s\n", Sum, cudaGetErrorName(cudaGetLastError()));
}
