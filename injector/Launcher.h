// Starts the program with the agent in it, and passes on the agent's messages.
#ifndef SDCOPT_INJECTOR_LAUNCHER_H
#define SDCOPT_INJECTOR_LAUNCHER_H

#include "injector/Campaign.h"
#include "injector/Records.h"
#include "injector/ptx/Modules.h"
#include "support/Files.h"

namespace sdc {

/// One that sdctool loads into programs.
llvm::Expected<std::string> findOwnLibrary(llvm::StringRef Name);
llvm::Expected<std::string> findCupti();

class Launcher {
public:
  static llvm::Expected<Launcher> create(const CampaignPlan &Plan);

  /// Builds the copies for the PTX level. A profile leaves that until it knows
  /// which kernels are Launched, since each takes ptxas long.
  llvm::Error preparePtx(const LaunchCounts &Launched);

  using Receiver = llvm::function_ref<void(const Json &)>;
  /// Runs the job, and gives the exit status; nothing if Seconds have passed
  /// first. An error that the agent reports is returned.
  llvm::Expected<std::optional<int>> run(Receiver Receive,
                                         std::optional<double> Seconds = {});
  /// Fails once the device has faulted too often for another run.
  llvm::Error mayContinue() const;

  std::string outputPath() const { return Plan.outputPath(); }
  std::string errorsPath() const { return Plan.errorsPath(); }

  Job Work;

private:
  Launcher(const CampaignPlan &Plan, ScratchFolder Scratch)
      : Plan(Plan), Scratch(std::move(Scratch)) {}
  llvm::Error readMessages(size_t &Consumed, Receiver Receive);

  const CampaignPlan &Plan;
  ScratchFolder Scratch;
  std::string Agent;
  DumpedPtx Dumped;
};

} // namespace sdc

#endif
