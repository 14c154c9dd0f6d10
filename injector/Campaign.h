// Runs a fault-injection campaign on an unmodified program.
#ifndef SDCOPT_INJECTOR_CAMPAIGN_H
#define SDCOPT_INJECTOR_CAMPAIGN_H

#include "injector/LaunchSample.h"
#include "injector/Results.h"
#include "support/Json.h"

#include <atomic>
#include <functional>
#include <map>
#include <memory>

namespace sdc {

/// After this many, the campaign stops: they disturb the GPU's other users.
inline constexpr unsigned MostDeviceFaults = 3;

struct CampaignPlan {
  Settings Asked;
  Shard Part;
  /// A campaign that is there already is resumed.
  std::string Folder;
  /// It then keeps its own Launches and WholeGrid, whatever is asked.
  bool KeepsEarlierWay = false;
  /// If the caller knows them, the program need not run to count its launches.
  LaunchCounts Counted;
  /// At the PTX level, also count each instruction and sample its values.
  bool IsProfile = false;
  /// The seconds that a launch's first guarded run may take.
  double StallAfter = 60;
  /// Gets the runtime's log of each run with a defect, unless it is empty.
  std::string LogPath;
  /// For the program, on top of ours.
  std::map<std::string, std::string> Environment;
  /// Campaigns that run side by side share one count, and stop together.
  std::shared_ptr<std::atomic<unsigned>> DeviceFaults =
      std::make_shared<std::atomic<unsigned>>();
  /// Called now and then, with this shard's counts. Total is 0 if it is
  /// unknown.
  std::function<void(llvm::StringRef What, uint64_t Finished, uint64_t Total)>
      OnProgress = [](llvm::StringRef, uint64_t, uint64_t) {};
  std::function<void(const std::string &)> OnWarning = [](const std::string &) {
  };

  /// Hold the standard output and error of the program's last run.
  std::string outputPath() const { return Folder + "/stdout.log"; }
  std::string errorsPath() const { return Folder + "/stderr.log"; }
  /// The files that it replaces.
  std::vector<std::string> outputs() const {
    return {descriptionPath(Folder), trialsPath(Folder), outputPath(),
            errorsPath()};
  }
};

class Launcher;
/// Records the launches that take faults in the launcher's job, and also gives
/// each of the agent's messages to Receive.
llvm::Error surveyLaunches(const CampaignPlan &Plan, Launcher &Program,
                           llvm::function_ref<void(const Json &)> Receive);

llvm::Expected<Campaign> runCampaign(const CampaignPlan &Plan);

} // namespace sdc

#endif
