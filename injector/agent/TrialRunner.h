// Runs a launch again and again from the same memory, and judges each run.
#ifndef SDCOPT_INJECTOR_AGENT_TRIALRUNNER_H
#define SDCOPT_INJECTOR_AGENT_TRIALRUNNER_H

#include "injector/agent/Snapshot.h"
#include "injector/agent/ThreadTally.h"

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
  /// They keep the page map, and a fault can confine them to its block.
  bool KeepPageMap = false;
  /// Only the fault's block runs.
  bool Alone = false;
  /// As in JudgeArguments.
  bool Accumulates = false;
};

/// One for each context.
class TrialRunner {
public:
  /// A launch's first run may take StallAfter seconds.
  llvm::Error open(double StallAfter);
  uint64_t controlAddress() const { return State.address(); }
  uint64_t boxAddress() const { return Box.address(); }
  CUstream stream() const { return Own.Stream; }
  int multiprocessors() const { return Own.Multiprocessors; }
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

  bool makeRoomForLoneBlocks() { return Saved.makeRoomAside(); }

  /// Runs Code once for each fault. Memory ends as it was captured.
  llvm::Expected<std::vector<Judgement>> run(Kernels Code,
                                             std::vector<Fault> Faults);
  /// Runs patched Code with no fault. Null if a guard stopped a thread.
  llvm::Expected<ThreadTally *> count(Kernels Code);
  /// Why, in the last count().
  const Events &stoppedBy() const { return Stopped; }
  /// Runs Code with faults that change nothing, and from now on overlooks
  /// errors like those that it shows. Gives the number of allocations that have
  /// shown any so far.
  llvm::Expected<unsigned> calibrate(Kernels Code, std::vector<Fault> Harmless);

private:
  CUresult start(Kernels Code, const Fault &Planted);
  CUresult startTrial(Kernels Code, Fault Planted, const JudgeArguments &Given);
  CUresult clearPageMap();
  void confine(Fault &Planted) const;
  llvm::Error wait(size_t Runs);

  Helpers Own;
  Snapshot Saved{Own};
  ThreadTally Counts{Own};
  void *StandInArgument = &Finished;
  volatile uint32_t *Finished = nullptr;
  Buffer State, FaultTable, Judgements, Sum, Box;

  Launch Call;
  Events Stopped{};
  bool Counting = false, Calibrating = false, HasGridMap = false;
  std::chrono::duration<double> FirstPatience{}, Patience{};
};

} // namespace sdc::agent

#endif
