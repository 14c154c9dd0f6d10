// One kernel for each kind of data that a replay must find and put back.
#include <cstdio>

constexpr int Count = 512, Threads = 128;

__constant__ float Weights[16];
__device__ float History[Count];
__managed__ int Steps[Count];

__device__ int globalId() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void useConstants(float *Data) {
  Data[globalId()] += Weights[threadIdx.x % 16];
}

__global__ void useVariables(float *Data) {
  const int I = globalId();
  History[I] += Data[I];
  Data[I] = History[I] + ++Steps[I];
}

__global__ void useManaged(float *Data, float *Managed) {
  Data[globalId()] += Managed[globalId()]++;
}

__global__ void usePinned(float *Data, float *Pinned) {
  Data[globalId()] += Pinned[globalId()]++;
}

__global__ void useTexture(float *Data, cudaTextureObject_t Texture) {
  Data[globalId()] += tex1D<float>(Texture, threadIdx.x / 8.0F);
}

__device__ __noinline__ float blend(float A, float B) { return A * 0.5F + B; }

__global__ void useStackAndCalls(float *Data) {
  float Stack[8];
  for (int K = 0; K < 8; ++K)
    Stack[K] = blend(Data[globalId()], K);
  Data[globalId()] = Stack[static_cast<int>(Stack[1]) & 7];
}

__global__ void useAtomics(float *Sum) {
  atomicAdd(Sum, 1.0F / (1 + globalId()));
}

// Nobody outside the driver knows where its heap is.
__global__ void useHeap(float *Data) {
  auto *Cell = static_cast<volatile float *>(malloc(sizeof(float)));
  *Cell = 1;
  Data[globalId()] += *Cell;
  free(const_cast<float *>(Cell));
}

int main(int Arguments, char **) {
  float *Data = nullptr, *Sum = nullptr, *Managed = nullptr, *Pinned = nullptr;
  cudaMalloc(&Data, Count * sizeof(float));
  cudaMalloc(&Sum, sizeof(float));
  cudaMallocManaged(&Managed, Count * sizeof(float));
  cudaMallocHost(&Pinned, Count * sizeof(float));
  for (int I = 0; I < Count; ++I)
    Managed[I] = Pinned[I] = 1 + I % 7;
  cudaMemset(Data, 0, Count * sizeof(float));
  cudaMemset(Sum, 0, sizeof(float));

  cudaArray_t Array = nullptr;
  const cudaChannelFormatDesc Format = cudaCreateChannelDesc<float>();
  cudaMallocArray(&Array, &Format, 16);
  cudaMemcpy2DToArray(Array, 0, 0, Pinned, 64, 64, 1, cudaMemcpyHostToDevice);
  cudaResourceDesc Resource{};
  Resource.res.array.array = Array;
  const cudaTextureDesc Sampling{};
  cudaTextureObject_t Texture = 0;
  cudaCreateTextureObject(&Texture, &Resource, &Sampling, nullptr);

  cudaStream_t Main = nullptr, Side = nullptr;
  cudaStreamCreate(&Main);
  cudaStreamCreate(&Side);
  constexpr int Blocks = Count / Threads;
  for (int Round = 0; Round < 2; ++Round) {
    cudaMemcpyToSymbol(Weights, Pinned + Round, sizeof Weights);
    useAtomics<<<64 * Blocks, Threads, 0, Side>>>(Sum);
    useConstants<<<Blocks, Threads, 0, Main>>>(Data);
    useVariables<<<Blocks, Threads, 0, Main>>>(Data);
    useManaged<<<Blocks, Threads, 0, Main>>>(Data, Managed);
    usePinned<<<Blocks, Threads, 0, Main>>>(Data, Pinned);
    useTexture<<<Blocks, Threads, 0, Main>>>(Data, Texture);
    useStackAndCalls<<<Blocks, Threads, 0, Main>>>(Data);
    cudaDeviceSynchronize();
  }
  if (Arguments > 1)
    useHeap<<<1, 1>>>(Data);
  cudaMemcpy(Pinned, Data, Count * sizeof(float), cudaMemcpyDeviceToHost);
  // Half of the results, so that some faults in memory never reach the output.
  double Total = 0;
  for (int I = 0; I < Count / 2; ++I)
    Total += Pinned[I];
  std::printf("total %.17g\n", Total);
  return cudaGetLastError() != cudaSuccess;
}
