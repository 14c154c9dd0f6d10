// What every benchmark program shares: flags, input, timing and the result
// line. docs/benchmarks.md gives the contract.
#ifndef SDCOPT_BENCHMARKS_HARNESS_H
#define SDCOPT_BENCHMARKS_HARNESS_H

#include "Device.h"
#include "Options.h"
#include "Random.h"
#include "Timer.h"
#include "Verifier.h"

#ifdef BENCH_TWICE
#include "Twice.h"
#endif

#include <ctime>

namespace bench {

class Benchmark : public DeviceMemory {
public:
  Benchmark(const char *Program, int Argc, char **Argv, bool Timed = true)
      : Program(Program), Flags(Argc, Argv), Timed(Timed) {}

  /// The value for the size that the command line chose.
  int size(int Timing, int Campaign) const {
    return Flags.TimingSize ? Timing : Campaign;
  }

  /// Each call starts an independent stream.
  RandomFloats floats(float Low, float High) { return {newKey(), Low, High}; }
  RandomIntegers integers(int Low, int High) { return {newKey(), Low, High}; }

  /// Calls Launch, which launches the one kernel named Kernel.
  template <class Function> void launch(const char *Kernel, Function Launch) {
    if (Clock)
      Clock->start();
    Launch();
    checkCuda(cudaGetLastError(), Kernel);
    if (Clock)
      Clock->stop(Kernel);
  }

  /// Runs Pass() once, or as standard input asks, then Check(Verifier &), and
  /// returns the exit status. Pass must first reset what it updates in place.
  template <class PassFunction, class CheckFunction>
  int run(PassFunction Pass, CheckFunction Check) {
    if (Flags.Paced)
      runPaced(Pass);
    else
      Pass();
    CHECK_CUDA(cudaDeviceSynchronize());
    Verifier Result(Flags.TimingSize, newKey());
    Check(Result);
    print(Result);
    return Result.correct() ? 0 : 1;
  }

private:
  uint64_t newKey() { return randomBits(Flags.Seed, Streams++); }

  template <class Function> void runPaced(Function Once) {
#ifdef BENCH_TWICE
    Twice Both(*this, Once);
    auto Pass = [&] {
      Both.run(Once, [&](auto Compare) { launch("compareRuns", Compare); });
    };
#else
    Function &Pass = Once;
#endif
    Timer Events(Flags.TimingSize ? zeros<char>(Timer::ScratchBytes)
                                  : DeviceArray<char>());
    Clock = &Events;
    Events.measure(Pass);
    std::puts("ready");
    std::fflush(stdout);
    for (char Line[64]; std::fgets(Line, sizeof Line, stdin);) {
      if (!std::strcmp(Line, "repeat\n")) {
        Clock = nullptr;
        repeatForASecond(Pass);
        Clock = &Events;
        continue;
      }
      PassTimes First = Events.measure(Pass);
      PassTimes Second = Events.measure(Pass);
      PassTimes Third = Events.measure(Pass);
      PassTimes::median(First, Second, Third).print();
      std::fflush(stdout);
    }
    Clock = nullptr;
  }

  /// With nothing between the launches, for the caller to read the energy.
  template <class Function> static void repeatForASecond(Function Pass) {
    const auto Seconds = [] {
      timespec Now;
      clock_gettime(CLOCK_MONOTONIC, &Now);
      return Now.tv_sec + Now.tv_nsec * 1e-9;
    };
    long Passes = 0;
    for (const double End = Seconds() + 1; Seconds() < End; Passes += 4) {
      for (int Queued = 0; Queued < 4; ++Queued)
        Pass();
      CHECK_CUDA(cudaDeviceSynchronize());
    }
    std::printf("{\"passes\":%ld}\n", Passes);
    std::fflush(stdout);
  }

  void print(const Verifier &Result) const {
    std::printf("{\"version\":1,\"program\":\"%s\",\"size\":\"%s\","
                "\"correct\":%s,\"hash\":\"%016llx\",\"timed\":%s,"
                "\"allocations\":[",
                Program, Flags.TimingSize ? "timing" : "campaign",
                Result.correct() ? "true" : "false",
                static_cast<unsigned long long>(Result.hash()),
                Timed ? "true" : "false");
    for (size_t I = 0; I < allocations().size(); ++I)
      std::printf("%s\"%s\"", I ? "," : "", allocations()[I].Type);
    std::puts("]}");
    std::fflush(stdout);
  }

  const char *Program;
  Options Flags;
  bool Timed;
  uint64_t Streams = 0;
  Timer *Clock = nullptr;
};

} // namespace bench

#endif
