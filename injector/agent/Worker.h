// What every kind of job needs: a runner and the targets of each context, and
// a way to report.
#ifndef SDCOPT_INJECTOR_AGENT_WORKER_H
#define SDCOPT_INJECTOR_AGENT_WORKER_H

#include "injector/agent/Target.h"
#include "injector/agent/TrialRunner.h"

#include "llvm/Support/Regex.h"

namespace sdc::agent {

class Worker {
public:
  Worker(Job Work, const Program &Watched)
      : Work(std::move(Work)), Watched(Watched),
        Wanted(this->Work.Known.Asked.Kernels) {}
  virtual ~Worker() = default;

  /// Gives a launch to make in place of Call, if that must not run. May end the
  /// process: when the job is done, or after a failure.
  virtual std::optional<Launch> onLaunch(const Launch &Call) = 0;
  /// After the program's call that made the launch in its place.
  virtual void onReplaced(CUcontext Context);
  /// Whether it can be shown a graph's kernels, of which none is replaced.
  virtual bool takesGraphs() const { return false; }
  /// In a context that has had a replay.
  Launch standIn(CUcontext Context) { return runnerOf(Context).standIn(); }
  /// Before an allocation goes; and before all do.
  virtual void onFree(const Allocation &) {}
  virtual void onEnd() {}
  void onContextDestroyed(CUcontext Context);
  [[noreturn]] void stop(llvm::Error Failure) const;
  [[noreturn]] void stop(const Launch &Call, llvm::Error Failure) const;

protected:
  /// A copy of a kernel, loaded for one launch.
  struct Guarded {
    CUfunction Code = nullptr;
    std::vector<Allocation> Memory;
  };

  bool isWanted(const Launch &Call) const;
  /// Waits for the program's earlier work. Fails if Call cannot be replayed.
  llvm::Expected<const Targets &> targetsOf(const Launch &Call,
                                            bool Waits = true);
  bool hasRunner(CUcontext Context) const { return Contexts.contains(Context); }
  TrialRunner &runnerOf(CUcontext Context) {
    return Contexts.at(Context)->Runner;
  }
  llvm::Expected<Guarded> guard(const Launch &Call, Target &Kernel,
                                bool WithHostMemory);
  /// For a launch whose count() a guard has stopped.
  llvm::Error unguardable(const Launch &Call, const Target &Kernel);
  static uint32_t hangLimit(const Target &Kernel, const ThreadTally &Counts);
  void send(const Json &Message) const;

  const Job Work;
  const Program &Watched;

private:
  struct PerContext {
    TrialRunner Runner;
    std::map<CUfunction, Targets> Kernels;
  };

  const llvm::Regex Wanted;
  std::map<CUcontext, std::unique_ptr<PerContext>> Contexts;
};

/// Counts each launch's executions, or runs its trials, and leaves it as it
/// was.
std::unique_ptr<Worker> makeReplayWorker(Job Work, const Program &Watched);
/// Runs every kernel guarded, plants one fault, and lets the program go on.
std::unique_ptr<Worker> makeWholeProgramWorker(Job Work,
                                               const Program &Watched);
/// Runs every kernel guarded, with the job's defect.
std::unique_ptr<Worker> makeDefectWorker(Job Work, const Program &Watched);

/// Nothing if no thread was stopped.
std::optional<Outcome> symptomOf(const Events &Seen);

} // namespace sdc::agent

#endif
