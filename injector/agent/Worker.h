// Does the Job's work at each launch: counts its executions, or runs its
// trials.
#ifndef SDCOPT_INJECTOR_AGENT_WORKER_H
#define SDCOPT_INJECTOR_AGENT_WORKER_H

#include "injector/agent/Rig.h"
#include "injector/agent/Target.h"

#include "llvm/Support/Regex.h"

namespace sdc::agent {

class Worker {
public:
  Worker(Job Work, const Program &Watched);

  /// May end the process: when all trials are done, or after a failure.
  void onLaunch(const Launch &Call);
  void onContextDestroyed(CUcontext Context);
  [[noreturn]] void stop(llvm::Error Failure) const;

private:
  /// A launch that is captured, and whose replay matches the program's kernel.
  struct Replay {
    Rig *Bench;
    Target *Kernel;
    CUfunction Patched = nullptr;
    Shares Threads;
    uint32_t HangLimit = 0;
    LaunchRecord Record;
  };
  struct PerContext {
    Rig Bench;
    /// A `static` kernel's name may stand in several modules.
    std::map<CUfunction, std::vector<std::unique_ptr<Target>>> Targets;
  };
  using Pending = std::vector<std::pair<uint64_t, Draw>>;

  llvm::Expected<Replay> prepare(const Launch &Call);
  llvm::Expected<Replay> prepare(const Launch &Call, Rig &Bench,
                                 Target &Kernel);
  llvm::Expected<std::vector<ThreadCounts>>
  capture(const Launch &Call, Replay &R, bool WithHostMemory);
  llvm::Error survey(const Launch &Call);
  llvm::Error inject(const Launch &Call, size_t Ordinal, const Pending &Trials);
  llvm::Error runBatch(Replay &R, size_t Ordinal,
                       llvm::ArrayRef<Pending::value_type> Batch);
  void send(const Json &Message) const;

  const Job Work;
  const Program &Watched;
  const llvm::Regex Wanted;
  std::map<CUcontext, std::unique_ptr<PerContext>> Contexts;
  std::map<size_t, Pending> ByLaunch;
  size_t Launches = 0;
};

} // namespace sdc::agent

#endif
