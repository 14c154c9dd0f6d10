// What a user would do without sdcopt: run a pass twice, and compare what the
// two runs wrote on the device.
#ifndef SDCOPT_BENCHMARKS_TWICE_H
#define SDCOPT_BENCHMARKS_TWICE_H

#include "Timer.h"

namespace bench {

static __device__ int RunsDiffer;

static __global__ void compareRuns(const char *First, const char *Second,
                                   size_t Bytes) {
  const size_t Start = blockIdx.x * blockDim.x + threadIdx.x;
  const uint4 *A = reinterpret_cast<const uint4 *>(First),
              *B = reinterpret_cast<const uint4 *>(Second);
  unsigned Difference =
      Start < Bytes % 16 ? First[Bytes - 1 - Start] ^ Second[Bytes - 1 - Start]
                         : 0;
  if (Start < Bytes / 16) {
    const uint4 X = A[Start], Y = B[Start];
    Difference |= (X.x ^ Y.x) | (X.y ^ Y.y) | (X.z ^ Y.z) | (X.w ^ Y.w);
  }
  if (Difference)
    RunsDiffer = 1;
}

class Twice {
public:
  /// Runs Pass once, to learn which allocations it writes.
  template <class Function> Twice(const DeviceMemory &Memory, Function Pass) {
    std::vector<Output> All;
    for (const DeviceMemory::Allocation &Each : Memory.allocations()) {
      All.push_back({{static_cast<char *>(Each.Data), Each.Bytes},
                     Copies.zeros<char>(Each.Bytes)});
      All.back().Copy.copyFrom(All.back().Live);
    }
    Pass();
    for (const Output &Each : All) {
      Each.compare();
      if (takeDifference())
        Outputs.push_back(Each);
    }
  }

  /// The copy between the runs is not timed: a user would keep two buffers.
  template <class Function, class Launcher>
  void run(Function Pass, Launcher Launch) {
    Pass();
    for (const Output &Each : Outputs)
      Each.Copy.copyFrom(Each.Live);
    Pass();
    Launch([&] {
      for (const Output &Each : Outputs)
        Each.compare();
    });
    if (takeDifference()) {
      std::fputs("the two runs differ\n", stderr);
      std::exit(1);
    }
  }

private:
  struct Output {
    DeviceArray<char> Live, Copy;

    void compare() const {
      compareRuns<<<blocksFor(Live.Size, 16 * 256), 256>>>(Live, Copy,
                                                           Live.Size);
    }
  };

  static bool takeDifference() {
    int Differ = 0;
    const int Zero = 0;
    CHECK_CUDA(cudaMemcpyFromSymbol(&Differ, RunsDiffer, sizeof Differ));
    CHECK_CUDA(cudaMemcpyToSymbol(RunsDiffer, &Zero, sizeof Zero));
    return Differ;
  }

  DeviceMemory Copies;
  std::vector<Output> Outputs;
};

} // namespace bench

#endif
