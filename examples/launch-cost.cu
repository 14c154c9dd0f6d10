// What the runtime adds to a launch. Built by sdcopt, a direct call of
// cudaLaunchKernel passes through the runtime, and a call by pointer does not.
// Fails if it adds a microsecond.
#include <algorithm>
#include <chrono>
#include <cstdio>

// A batch must not fill the driver's queue, or it would time the GPU.
enum { Rounds = 501, Batch = 100 };

__global__ void bump(int *Out) { Out[threadIdx.x] += 1; }

template <typename Call> static double nanosecondsOf(Call Launch) {
  const auto Start = std::chrono::steady_clock::now();
  for (int Left = Batch; Left; --Left)
    Launch();
  const std::chrono::duration<double, std::nano> Taken =
      std::chrono::steady_clock::now() - Start;
  cudaDeviceSynchronize();
  return Taken.count() / Batch;
}

static double median(double (&Times)[Rounds]) {
  std::nth_element(Times, Times + Rounds / 2, Times + Rounds);
  return Times[Rounds / 2];
}

int main() {
  int *Out = nullptr;
  void *Values[] = {&Out};
  const void *Kernel = reinterpret_cast<void *>(bump);
  cudaError_t (*volatile Bare)(const void *, dim3, dim3, void **, size_t,
                               cudaStream_t) = cudaLaunchKernel;
  cudaMalloc(&Out, 32 * sizeof(int));

  double With[Rounds], Without[Rounds], Added[Rounds];
  for (int Round = 0; Round < Rounds; ++Round) {
    With[Round] = nanosecondsOf(
        [&] { cudaLaunchKernel(Kernel, 1, 32, Values, 0, nullptr); });
    Without[Round] =
        nanosecondsOf([&] { Bare(Kernel, 1, 32, Values, 0, nullptr); });
    Added[Round] = With[Round] - Without[Round];
  }
  if (const cudaError_t Status = cudaGetLastError()) {
    std::fprintf(stderr, "launch-cost: %s\n", cudaGetErrorString(Status));
    return 1;
  }
  std::printf("a launch takes %.0f ns bare and %.0f ns through the runtime "
              "(%.2fx), which adds %.0f ns\n",
              median(Without), median(With), median(With) / median(Without),
              median(Added));
  return median(Added) >= 1000;
}
