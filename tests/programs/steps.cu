// A program of many steps, for defects and their repair. It prints a checksum.
// usage: steps apart|in-place|graph|long|threads STEPS
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

enum { Threads = 256 };

__device__ float settled(float Value, int Rounds) {
  for (int Round = 0; Round < Rounds; ++Round)
    Value = 3.7F * Value * (1 - Value);
  return Value;
}

__global__ void step(const float *In, float *Out, int Rounds) {
  const int At = blockIdx.x * Threads + threadIdx.x;
  Out[At] = settled(In[At], Rounds);
}

__global__ void stepInPlace(float *Data, int Rounds) {
  const int At = blockIdx.x * Threads + threadIdx.x;
  Data[At] = settled(Data[At], Rounds);
}

__global__ void fill(float *Out, float Value) {
  Out[blockIdx.x * Threads + threadIdx.x] = Value;
}

int main(int, char **Words) {
  const std::string Way = Words[1];
  const int Steps = std::stoi(Words[2]), Rounds = 100,
            Blocks = Way == "long" ? 1 << 18 : 1000;
  std::vector<float> Data(Blocks * Threads);
  for (size_t At = 0; At < Data.size(); ++At)
    Data[At] = static_cast<float>(1 + At % 997) / 999;
  const size_t Bytes = Data.size() * sizeof(float);
  float *In = nullptr, *Out = nullptr;
  cudaStream_t Stream = nullptr;
  cudaStreamCreate(&Stream);
  cudaMalloc(&In, Bytes);
  cudaMalloc(&Out, Bytes);
  cudaMemcpy(In, Data.data(), Bytes, cudaMemcpyHostToDevice);
  const auto Advance = [&] {
    if (Way == "in-place")
      return stepInPlace<<<Blocks, Threads, 0, Stream>>>(In, Rounds);
    step<<<Blocks, Threads, 0, Stream>>>(In, Out, Rounds);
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
    for (int At = 0; At < Steps; At += 2)
      cudaGraphLaunch(Instance, Stream);
    cudaGraphExecDestroy(Instance);
  } else if (Way == "threads") {
    // The other thread's launches change the inputs, in the same stream.
    std::thread Other([&] {
      for (int At = 0; At < Steps; ++At)
        fill<<<Blocks, Threads, 0, Stream>>>(In, At % 2 ? 0.3F : 0.6F);
    });
    for (int At = 0; At < Steps; ++At)
      step<<<Blocks, Threads, 0, Stream>>>(In, Out, Rounds);
    Other.join();
  } else {
    for (int At = 0; At < Steps; ++At)
      Advance();
  }

  std::vector<unsigned> Result(Data.size());
  cudaMemcpy(Result.data(), In, Bytes, cudaMemcpyDeviceToHost);
  unsigned long long Sum = 0;
  for (const unsigned Word : Result)
    Sum = Sum * 1000003 + Word;
  std::printf("%llx, %s\n", Sum, cudaGetErrorName(cudaGetLastError()));
}
