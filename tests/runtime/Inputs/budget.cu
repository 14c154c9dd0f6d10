// Launches in the pattern that the first argument names. Only the mock can run
// it: a kernel's argument says how long each of its versions takes.
// usage: budget PATTERN LAUNCHES MICROSECONDS PERCENT [SYNCHRONISE_EVERY]
#include "runtime/include/sdcopt.h"
#include "sdcopt_exempt.h"

#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

struct Work {
  float Plain, Twins, Uncapped;
  int Tag;
};

__device__ float Data[4096];

template <int Number> __global__ void timed(Work Given) {
  Data[threadIdx.x] = Data[threadIdx.x + Number] * Given.Plain + 1;
}

__global__ void timedExempt(Work Given) {
  SDCOPT_EXEMPT;
  Data[threadIdx.x] = Given.Plain;
}

/// Its twins need more than 64 registers.
__global__ void timedSpilling(Work Given) {
  constexpr int Count = 36;
  float Sums[Count];
  for (int At = 0; At < Count; ++At)
    Sums[At] = Data[threadIdx.x + At];
#pragma unroll 1
  for (int Round = 0; Round < Given.Tag; ++Round)
    for (int At = 0; At < Count; ++At)
      Sums[At] = fmaf(Sums[At], Given.Plain, Sums[(At + 1) % Count]);
  for (int At = 0; At < Count; ++At)
    Data[threadIdx.x * Count + At] = Sums[At];
}

static int Launches, Every;
static float Time, Ratio;

static Work work(int Step, float Scale = 1, float Own = Ratio) {
  return {Scale * Time, Scale * Time * Own, Scale * Time * 1.5F, Step};
}

template <typename Action> static void repeat(const Action &Step) {
  for (int At = 1; At <= Launches; ++At) {
    Step(At);
    if (Every && At % Every == 0)
      cudaDeviceSynchronize();
  }
  cudaDeviceSynchronize();
}

static void steady() {
  repeat([](int At) { timed<0><<<1, 32>>>(work(At)); });
}

static void severalKernels() {
  timed<3><<<1, 32>>>(work(0, 10));
  repeat([](int At) {
    timed<0><<<1, 32>>>(work(At));
    timed<1><<<1, 32>>>(work(At, 0.2F, 2));
    timed<2><<<1, 32>>>(work(At, 2, 1.2F));
  });
}

static void withExempt() {
  repeat([](int At) {
    timed<0><<<1, 32>>>(work(At));
    timedExempt<<<1, 32>>>(work(At, 3, 1));
  });
}

static void shrinking() {
  repeat([](int At) {
    const int Blocks = Launches + 1 - At;
    timed<0><<<Blocks, 32>>>(work(At, 0.05F + 2.0F * Blocks / Launches));
  });
}

/// The grid stays, while the work and its ratio jump.
static void phases() {
  repeat([](int At) {
    timed<0><<<1, 32>>>(2 * At < Launches ? work(At, 0.2F, 1.1F) : work(At));
  });
}

static void erratic() {
  repeat([](int At) {
    timed<0><<<1, 32>>>(At % 3 ? work(At, 0.1F, 1.1F) : work(At));
  });
}

static std::vector<cudaStream_t> streams(int Count) {
  std::vector<cudaStream_t> All(Count);
  for (cudaStream_t &Stream : All)
    cudaStreamCreate(&Stream);
  return All;
}

static void inStreams() {
  repeat([All = streams(4)](int At) {
    timed<0><<<4096, 32, 0, All[At % 4]>>>(work(At));
  });
}

static void withSideStream() {
  repeat([Side = streams(1).front()](int At) {
    timed<0><<<4096, 32>>>(work(At));
    cudaDeviceSynchronize();
    timed<1><<<2, 1024, 0, Side>>>(work(At, 0.1F));
  });
}

static void inThreads() {
  std::vector<std::thread> Workers;
  for (cudaStream_t Stream : streams(4))
    Workers.emplace_back([Stream] {
      repeat([&](int At) { timed<0><<<4096, 32, 0, Stream>>>(work(At)); });
    });
  for (std::thread &Worker : Workers)
    Worker.join();
}

static void onDevices() {
  repeat([](int At) {
    cudaSetDevice(0);
    timed<0><<<1, 32>>>(work(At));
    cudaDeviceSynchronize();
    cudaSetDevice(1);
    timed<0><<<1, 32>>>(work(At, 0.3F, 2));
  });
}

static void cooperatively() {
  repeat([](int At) {
    Work Given = work(At);
    void *Values[] = {&Given};
    cudaLaunchCooperativeKernel(timed<0>, 1, 32, Values);
  });
}

static void withAttributes() {
  // Through a pointer, as a source that sdcopt has not compiled would call it.
  cudaError_t (*volatile Set)(const void *, cudaFuncAttribute, int) =
      cudaFuncSetAttribute;
  cudaFuncSetCacheConfig(timed<0>, cudaFuncCachePreferShared);
  repeat([&](int At) {
    Set(reinterpret_cast<void *>(timed<0>),
        cudaFuncAttributeMaxDynamicSharedMemorySize, At);
    timed<0><<<1, 32>>>(work(At));
  });
}

static void changing() {
  repeat([](int At) {
    const char *const Budgets[] = {"20%", "0", nullptr, "1.02"};
    if (sdcopt_set_budget(Budgets[4 * (At - 1) / Launches]))
      std::abort();
    timed<0><<<1, 32>>>(work(At));
  });
  std::printf("%d\n", sdcopt_set_budget("lots"));
  timed<0><<<1, 32>>>(work(Launches + 1));
}

static void spilling() {
  repeat([](int At) { timedSpilling<<<1, At % 100 ? 128 : 1024>>>(work(At)); });
}

static cudaGraph_t captured(int Step, cudaStream_t Stream) {
  cudaGraph_t Graph = nullptr;
  cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal);
  timed<0><<<1, 32, 0, Stream>>>(work(Step));
  timed<1><<<1, 32, 0, Stream>>>(work(Step));
  cudaStreamEndCapture(Stream, &Graph);
  return Graph;
}

static void replay(int Streams, bool Updates, bool Rebuilds) {
  const auto All = streams(Streams);
  cudaGraphExec_t Instance = nullptr;
  cudaGraphInstantiate(&Instance, captured(0, All[0]), 0);
  repeat([&](int At) {
    cudaGraphExecUpdateResultInfo Result = {};
    if (Updates)
      cudaGraphExecUpdate(Instance, captured(At, All[0]), &Result);
    if (Rebuilds) {
      cudaGraphExecDestroy(Instance);
      cudaGraphInstantiate(&Instance, captured(At, All[0]), 0);
    }
    cudaGraphLaunch(Instance, All[At % Streams]);
  });
}

/// Every hundredth step switches the node off.
static void updateNode(bool Frees) {
  cudaGraph_t Graph = nullptr;
  cudaGraphNode_t Node = nullptr, Other = nullptr;
  cudaGraphExec_t Instance = nullptr;
  Work Given = work(0);
  void *Values[] = {&Given};
  const cudaKernelNodeParams Launch = {
      reinterpret_cast<void *>(timed<0>), 1, 32, 0, Values, nullptr};
  cudaGraphCreate(&Graph, 0);
  cudaGraphAddKernelNode(&Node, Graph, nullptr, 0, &Launch);
  if (Frees)
    cudaGraphAddMemFreeNode(&Other, Graph, nullptr, 0, nullptr);
  cudaGraphInstantiate(&Instance, Graph, 0);
  repeat([&](int At) {
    Given = work(At);
    cudaGraphExecKernelNodeSetParams(Instance, Node, &Launch);
    cudaGraphNodeSetEnabled(Instance, Node, At % 100 != 0);
    cudaGraphLaunch(Instance, nullptr);
  });
}

int main(int Count, char **Words) {
  std::setlocale(LC_ALL, "");
  Launches = std::stoi(Words[2]);
  Time = std::stoi(Words[3]);
  Ratio = std::stoi(Words[4]) / 100.0F;
  Every = Count > 5 ? std::stoi(Words[5]) : 0;
  const std::map<std::string, void (*)()> Patterns = {
      {"steady", steady},
      {"several", severalKernels},
      {"exempt", withExempt},
      {"shrinking", shrinking},
      {"phases", phases},
      {"erratic", erratic},
      {"streams", inStreams},
      {"side", withSideStream},
      {"threads", inThreads},
      {"devices", onDevices},
      {"cooperative", cooperatively},
      {"attributes", withAttributes},
      {"changing", changing},
      {"spilling", spilling},
      {"graph", [] { replay(1, false, false); }},
      {"graph-streams", [] { replay(3, false, false); }},
      {"graph-updated", [] { replay(1, true, false); }},
      {"graph-rebuilt", [] { replay(1, false, true); }},
      {"graph-node", [] { updateNode(false); }},
      {"graph-freeing", [] { updateNode(true); }}};
  Patterns.at(Words[1])();
  return cudaGetLastError();
}
