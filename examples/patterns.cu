// The ways in which programs launch kernels, for trying a budget on each. With
// no argument it lists them. Each prints a checksum that depends on every
// launch. usage: patterns NAME [LAUNCHES]
#include <cooperative_groups.h>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace cg = cooperative_groups;

enum { Blocks = 512, Threads = 256, Cells = Blocks * Threads, Lanes = 4 };

__device__ unsigned stirred(unsigned Value, int Step) {
  for (int Round = 0; Round < 1500; ++Round)
    Value = (Value ^ Value >> 15) * 0x2c1b3c6dU + Step;
  return Value;
}

__device__ int cell() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void stir(unsigned *Data, int Step) {
  Data[cell()] = stirred(Data[cell()] + cell(), Step);
}

__global__ void stirGrid(unsigned *Data, int Step) {
  const unsigned Next = Data[(cell() + Threads) % (gridDim.x * Threads)];
  cg::this_grid().sync();
  Data[cell()] = stirred(Next + cell(), Step);
}

/// It uses the end of more shared memory than a kernel gets by default.
__global__ void stirCluster(unsigned *Data, int Step, int Words) {
  extern __shared__ unsigned Shared[];
  unsigned *Own = Shared + Words - 1 - threadIdx.x;
  *Own = stirred(Data[cell()] + cell(), Step);
#if __CUDA_ARCH__ >= 900
  const cg::cluster_group Cluster = cg::this_cluster();
  Cluster.sync();
  Data[cell()] = *Cluster.map_shared_rank(Own, Cluster.block_rank() ^ 1);
  Cluster.sync();
#else
  Data[cell()] = *Own;
#endif
}

/// Its twins need more registers than a block of 1,024 threads leaves.
__global__ void stirMany(unsigned *Data, int Step) {
  constexpr int Count = 36;
  unsigned Values[Count], Sum = 0;
  for (int At = 0; At < Count; ++At)
    Values[At] = (Data[cell()] + cell()) ^ At;
#pragma unroll 1
  for (int Round = 0; Round < 80; ++Round)
    for (int At = 0; At < Count; ++At)
      Values[At] = Values[At] * Values[(At + 1) % Count] + Step;
  for (const unsigned Value : Values)
    Sum ^= Value;
  Data[cell()] = Sum;
}

static int Launches = 2000;
static unsigned *Data;
static cudaStream_t Streams[Lanes];

template <typename Action>
static void repeat(int Count, int Wait, Action Step) {
  for (int At = 1; At <= Count; ++At) {
    Step(At);
    if (Wait && At % Wait == 0)
      cudaStreamSynchronize(Streams[0]);
  }
}

static void launch(int Lane, int Step) {
  stir<<<Blocks, Threads, 0, Streams[Lane]>>>(Data + Lane * Cells, Step);
}

static void inThreads() {
  std::thread Workers[Lanes];
  for (int Lane = 0; Lane < Lanes; ++Lane)
    Workers[Lane] = std::thread([Lane] {
      repeat(Launches / Lanes, 0, [Lane](int At) {
        launch(Lane, At);
        cudaStreamSynchronize(Streams[Lane]);
      });
    });
  for (std::thread &Worker : Workers)
    Worker.join();
}

static void cooperatively() {
  int Each = 0, Count = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Each, stirGrid, Threads, 0);
  cudaDeviceGetAttribute(&Count, cudaDevAttrMultiProcessorCount, 0);
  repeat(Launches, 10, [&](int At) {
    void *Values[] = {&Data, &At};
    cudaLaunchCooperativeKernel(reinterpret_cast<void *>(stirGrid),
                                std::min(Each, 4) * Count, Threads, Values, 0,
                                Streams[0]);
  });
}

static void inClusters() {
  constexpr int Words = 15000;
  int HasClusters = 0;
  cudaDeviceGetAttribute(&HasClusters, cudaDevAttrClusterLaunch, 0);
  cudaLaunchAttribute Pairs = {cudaLaunchAttributeClusterDimension};
  Pairs.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t Config = {
      Blocks,     Threads, Words * sizeof(int),
      Streams[0], &Pairs,  HasClusters ? 1U : 0U};
  cudaFuncSetAttribute(stirCluster, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       Words * sizeof(int));
  repeat(Launches, 10, [&](int At) {
    cudaLaunchKernelEx(&Config, stirCluster, Data, At, Words);
  });
}

static cudaGraph_t captured(int Step) {
  cudaGraph_t Graph = nullptr;
  cudaStreamBeginCapture(Streams[0], cudaStreamCaptureModeGlobal);
  launch(0, Step);
  stirMany<<<Blocks, Threads, 0, Streams[0]>>>(Data, Step);
  cudaStreamEndCapture(Streams[0], &Graph);
  return Graph;
}

static void replay(bool Updates) {
  cudaGraphExec_t Instance = nullptr;
  cudaGraphInstantiate(&Instance, captured(0), 0);
  repeat(Launches / 2, 10, [&](int At) {
    if (Updates) {
      cudaGraphExecUpdateResultInfo Result = {};
      cudaGraph_t Next = captured(At);
      cudaGraphExecUpdate(Instance, Next, &Result);
      cudaGraphDestroy(Next);
    }
    cudaGraphLaunch(Instance, Streams[Updates ? At % 2 : 0]);
  });
  cudaGraphExecDestroy(Instance);
}

/// A graph of a memset, a kernel and a child graph, whose nodes are updated.
static void updateNodes() {
  cudaGraph_t Graph = nullptr;
  cudaGraphNode_t Fill = nullptr, Kernel = nullptr, Child = nullptr;
  cudaGraphExec_t Instance = nullptr;
  int Step = 0;
  void *Values[] = {&Data, &Step};
  cudaMemsetParams Bytes = {Data, 0, 0, 1, 1, 1};
  const cudaKernelNodeParams Launch = {
      reinterpret_cast<void *>(stir), Blocks, Threads, 0, Values, nullptr};
  cudaGraphCreate(&Graph, 0);
  cudaGraphAddMemsetNode(&Fill, Graph, nullptr, 0, &Bytes);
  cudaGraphAddKernelNode(&Kernel, Graph, &Fill, 1, &Launch);
  cudaGraphAddChildGraphNode(&Child, Graph, &Kernel, 1, captured(1));
  cudaGraphInstantiate(&Instance, Graph, 0);
  repeat(Launches / 3, 10, [&](int At) {
    Step = At;
    Bytes.dst = Data + At;
    cudaGraphExecMemsetNodeSetParams(Instance, Fill, &Bytes);
    cudaGraphExecKernelNodeSetParams(Instance, Kernel, &Launch);
    cudaGraphNodeSetEnabled(Instance, Kernel, At % 50 != 0);
    cudaGraphLaunch(Instance, Streams[0]);
  });
}

int main(int Count, char **Words) {
  const std::map<std::string, void (*)()> Patterns = {
      {"waiting", [] { repeat(Launches, 1, [](int At) { launch(0, At); }); }},
      {"queued", [] { repeat(Launches, 0, [](int At) { launch(0, At); }); }},
      {"tiny",
       [] {
         repeat(Launches, 1,
                [](int At) { stir<<<1, 32, 0, Streams[0]>>>(Data, At); });
       }},
      {"streams",
       [] { repeat(Launches, 0, [](int At) { launch(At % Lanes, At); }); }},
      {"threads", inThreads},
      {"cooperative", cooperatively},
      {"clusters", inClusters},
      {"spilling",
       [] {
         repeat(Launches, 10, [](int At) {
           const int Block = At % 100 ? Threads : 1024;
           stirMany<<<Cells / Block, Block, 0, Streams[0]>>>(Data, At);
         });
       }},
      {"graph", [] { replay(false); }},
      {"graph-updated", [] { replay(true); }},
      {"graph-nodes", updateNodes}};
  if (Count < 2 || !Patterns.count(Words[1])) {
    for (const auto &Known : Patterns)
      std::puts(Known.first.c_str());
    return Count > 1;
  }
  if (Count > 2)
    Launches = std::stoi(Words[2]);

  std::vector<unsigned> Result(Lanes * Cells);
  cudaMalloc(&Data, Result.size() * sizeof(int));
  cudaMemset(Data, 0, Result.size() * sizeof(int));
  for (cudaStream_t &Stream : Streams)
    cudaStreamCreate(&Stream);
  Patterns.at(Words[1])();
  cudaMemcpy(Result.data(), Data, Result.size() * sizeof(int),
             cudaMemcpyDeviceToHost);
  if (const cudaError_t Status = cudaGetLastError()) {
    std::fprintf(stderr, "patterns: %s\n", cudaGetErrorString(Status));
    return 1;
  }
  unsigned long long Sum = 0;
  for (const unsigned Value : Result)
    Sum = Sum * 1000003 + Value;
  std::printf("checksum %llx\n", Sum);
}
