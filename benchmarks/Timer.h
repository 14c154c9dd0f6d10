// Kernel times by CUDA events, with no launch latency or host time in them.
#ifndef SDCOPT_BENCHMARKS_TIMER_H
#define SDCOPT_BENCHMARKS_TIMER_H

#include "Device.h"

#include <cstring>

namespace bench {

/// The time of one pass, summed over the launches of each kernel.
class PassTimes {
public:
  void add(const char *Name, double Milliseconds) {
    Total += Milliseconds;
    for (Kernel &Each : Kernels) {
      if (!std::strcmp(Each.Name, Name)) {
        Each.Milliseconds += Milliseconds;
        return;
      }
    }
    Kernels.push_back({Name, Milliseconds});
  }

  void print() const {
    std::printf("{\"milliseconds\":%.6f,\"kernels\":{", Total);
    for (size_t I = 0; I < Kernels.size(); ++I)
      std::printf("%s\"%s\":%.6f", I ? "," : "", Kernels[I].Name,
                  Kernels[I].Milliseconds);
    std::puts("}}");
  }

  static PassTimes median(const PassTimes &A, const PassTimes &B,
                          const PassTimes &C) {
    const PassTimes &Low = A.Total < B.Total ? A : B;
    const PassTimes &High = A.Total < B.Total ? B : A;
    if (C.Total < Low.Total)
      return Low;
    return C.Total < High.Total ? C : High;
  }

private:
  struct Kernel {
    const char *Name;
    double Milliseconds;
  };
  std::vector<Kernel> Kernels;
  double Total = 0;
};

class Timer {
public:
  /// Clearing this much takes the fastest GPUs some tens of microseconds,
  /// which is several times what the host needs to queue a launch.
  static constexpr size_t ScratchBytes = size_t{256} << 20;

  /// Scratch, unless empty, is cleared ahead of each launch. That keeps the
  /// GPU busy until the kernel is queued behind the start event.
  explicit Timer(DeviceArray<char> Scratch) : Scratch(Scratch) {
    CHECK_CUDA(cudaEventCreate(&Start));
    CHECK_CUDA(cudaEventCreate(&Stop));
  }
  Timer(const Timer &) = delete;
  Timer &operator=(const Timer &) = delete;
  ~Timer() {
    cudaEventDestroy(Start);
    cudaEventDestroy(Stop);
  }

  void start() {
    if (Scratch.Size)
      CHECK_CUDA(cudaMemsetAsync(Scratch, 0, Scratch.bytes()));
    CHECK_CUDA(cudaEventRecord(Start));
  }

  void stop(const char *Kernel) {
    CHECK_CUDA(cudaEventRecord(Stop));
    checkCuda(cudaEventSynchronize(Stop), Kernel);
    float Milliseconds = 0;
    CHECK_CUDA(cudaEventElapsedTime(&Milliseconds, Start, Stop));
    Times.add(Kernel, Milliseconds);
  }

  /// Runs Pass, and returns the times of the launches that it made.
  template <class Function> PassTimes measure(Function Pass) {
    Times = {};
    Pass();
    return Times;
  }

private:
  DeviceArray<char> Scratch;
  cudaEvent_t Start = nullptr, Stop = nullptr;
  PassTimes Times;
};

} // namespace bench

#endif
