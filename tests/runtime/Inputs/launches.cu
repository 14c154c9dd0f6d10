// Launches one kernel in the way that the argument names. Like much real code
// it ignores CUDA's errors, and it always returns 0.
#include <cstdio>
#include <cstring>
#include <thread>

enum { Blocks = 2, Threads = 32, Count = Blocks * Threads };

__global__ void scale(int *Out, int Factor) {
  const int Index = blockIdx.x * blockDim.x + threadIdx.x;
  Out[Index] = Index * Factor + 1;
}

static int *Out;
static int Factor = 3;
static void *Values[] = {&Out, &Factor};
static void *const Symbol = reinterpret_cast<void *>(scale);

static void allocate() { cudaMalloc(&Out, Count * sizeof(int)); }

static void byChevrons() { scale<<<Blocks, Threads>>>(Out, Factor); }

static void bySymbol() {
  cudaLaunchKernel(Symbol, Blocks, Threads, Values, 0, nullptr);
}

static void byHandle() {
  cudaKernel_t Handle = nullptr;
  cudaGetKernel(&Handle, Symbol);
  cudaLaunchKernel(static_cast<const void *>(Handle), Blocks, Threads, Values,
                   0, nullptr);
}

static void cooperatively() {
  cudaLaunchCooperativeKernel(Symbol, Blocks, Threads, Values, 0, nullptr);
}

static void withConfig() {
  cudaLaunchConfig_t Config = {};
  Config.gridDim = Blocks;
  Config.blockDim = Threads;
  cudaLaunchKernelExC(&Config, Symbol, Values);
}

static void launchGraph(cudaGraph_t Graph) {
  cudaGraphExec_t Executable = nullptr;
  cudaGraphInstantiate(&Executable, Graph, 0);
  cudaGraphLaunch(Executable, nullptr);
}

static void byCapture() {
  cudaStream_t Stream = nullptr;
  cudaGraph_t Graph = nullptr;
  cudaStreamCreate(&Stream);
  cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal);
  scale<<<Blocks, Threads, 0, Stream>>>(Out, Factor);
  cudaStreamEndCapture(Stream, &Graph);
  launchGraph(Graph);
}

static void asGraphNode() {
  cudaGraph_t Graph = nullptr;
  cudaGraphNode_t Node = nullptr;
  const cudaKernelNodeParams Launch = {Symbol, Blocks, Threads,
                                       0,      Values, nullptr};
  cudaGraphCreate(&Graph, 0);
  cudaGraphAddKernelNode(&Node, Graph, nullptr, 0, &Launch);
  launchGraph(Graph);
}

#if CUDART_VERSION >= 13000
static void asAnyNode() {
  cudaGraph_t Graph = nullptr;
  cudaGraphNode_t Node = nullptr;
  cudaGraphNodeParams Any = {};
  Any.type = cudaGraphNodeTypeKernel;
  Any.kernel.func = Symbol;
  Any.kernel.gridDim = dim3(Blocks);
  Any.kernel.blockDim = dim3(Threads);
  Any.kernel.kernelParams = Values;
  cudaGraphCreate(&Graph, 0);
  cudaGraphAddNode(&Node, Graph, nullptr, nullptr, 0, &Any);
  launchGraph(Graph);
}
#endif

static void afterReset() {
  // An empty grid arms the module, but runs no check that could fail.
  scale<<<0, Threads>>>(Out, Factor);
  cudaGetLastError();
  cudaDeviceReset();
  allocate();
  byChevrons();
}

// A new thread has no current context until its first launch.
static void fromThreads() {
  std::thread Workers[8];
  for (std::thread &Worker : Workers)
    Worker = std::thread([] {
      for (int Round = 0; Round < 100; ++Round)
        byChevrons();
    });
  for (std::thread &Worker : Workers)
    Worker.join();
}

static void withErrorPending() {
  cudaSetDevice(-1);
  byChevrons();
  if (cudaGetLastError() != cudaErrorInvalidDevice)
    std::puts("the pending error was lost");
}

static const struct {
  const char *Name;
  void (*Launch)();
} Modes[] = {
#if CUDART_VERSION >= 13000
    {"any-node", asAnyNode},
#endif
    {"chevrons", byChevrons}, {"symbol", bySymbol},
    {"handle", byHandle},     {"cooperative", cooperatively},
    {"config", withConfig},   {"capture", byCapture},
    {"node", asGraphNode},    {"reset", afterReset},
    {"threads", fromThreads}, {"pending", withErrorPending}};

int main(int WordCount, char **Words) {
  for (const auto &Mode : Modes) {
    if (WordCount < 2) {
      std::puts(Mode.Name);
    } else if (std::strcmp(Words[1], Mode.Name) == 0) {
      int Result[Count] = {};
      allocate();
      Mode.Launch();
      cudaDeviceSynchronize();
      cudaMemcpy(Result, Out, sizeof Result, cudaMemcpyDeviceToHost);
      std::printf("result %d, error %d\n", Result[Count - 1],
                  static_cast<int>(cudaGetLastError()));
    }
  }
  return 0;
}
