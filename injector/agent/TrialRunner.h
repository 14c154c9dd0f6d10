// Runs a launch again and again from the same memory, and judges each run.
#ifndef SDCOPT_INJECTOR_AGENT_TRIALRUNNER_H
#define SDCOPT_INJECTOR_AGENT_TRIALRUNNER_H

#include "injector/agent/Program.h"

#include <chrono>

namespace sdc::agent {

/// The device faulted or stalled, and the context is lost.
struct DeviceFault : llvm::ErrorInfo<DeviceFault> {
  DeviceFault(size_t Index, bool Stalled, std::string Cause)
      : Index(Index), Stalled(Stalled), Cause(std::move(Cause)) {}
  void log(llvm::raw_ostream &Out) const override { Out << Cause; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  /// Which of the faults that were being run.
  size_t Index;
  bool Stalled;
  std::string Cause;
  static inline char ID = 0;
};

/// A launch's kernel, and the judge of its rehearsal if it is one.
struct Kernels {
  CUfunction Own = nullptr, Judge = nullptr;
};

/// One for each context.
class TrialRunner {
public:
  llvm::Error open();
  uint64_t controlAddress() const { return State.address(); }
  uint64_t boxAddress() const { return Box.address(); }
  CUstream stream() const { return Stream; }
  int multiprocessors() const { return Multiprocessors; }
  /// What guarded kernels have recorded since the last call.
  llvm::Expected<Events> takeEvents();
  llvm::Expected<uint64_t> digest(CUcontext Context, Range Part);

  /// Saves Memory as the state that each run starts from.
  llvm::Error capture(const Launch &Call, std::vector<Allocation> Memory);
  /// Captures nothing, so that what the next runs write stays.
  llvm::Error follow(const Launch &Call) { return capture(Call, {}); }
  /// A launch that does nothing but show, to standInRan(), that it was made.
  Launch standIn();
  llvm::Expected<bool> standInRan();
  /// Runs the program's own kernel, and saves the result as the right one.
  llvm::Error recordGolden();

  /// Runs Code once for each fault. Memory ends as it was captured.
  llvm::Expected<std::vector<Judgement>> run(Kernels Code,
                                             std::vector<Fault> Faults);
  /// Runs patched Code with no fault. Empty if a guard stopped a thread.
  llvm::Expected<std::vector<ThreadCounts>> count(Kernels Code);
  /// Runs Code with faults that change nothing, and from now on overlooks
  /// errors like those that it shows. Gives the number of allocations that have
  /// shown any so far.
  llvm::Expected<unsigned> calibrate(Kernels Code, std::vector<Fault> Harmless);

private:
  llvm::Error save(const Buffer &Into);
  CUresult start(Kernels Code, const Fault &Planted);
  llvm::Error wait(size_t Runs);
  llvm::Expected<double> rootMeanSquare(size_t Index);

  LoadedModule Module;
  CUfunction Judge = nullptr, StandIn = nullptr, Digest = nullptr;
  int Multiprocessors = 0;
  void *StandInArgument = &Finished;
  CUstream Stream = nullptr;
  volatile uint32_t *Finished = nullptr;
  Buffer State, Before, Golden, ChunkTable, ScaleTable, FaultTable, Judgements,
      Counts, Noise, Box;

  Launch Call;
  std::vector<Allocation> Memory;
  /// Where each allocation lies in Before and Golden.
  std::vector<uint64_t> Offsets;
  std::vector<Scale> Scales;
  size_t Chunks = 0;
  bool Counting = false, Calibrating = false;
  std::chrono::duration<double> Patience{};
};

} // namespace sdc::agent

#endif
