// Runs a fault-injection campaign on an unmodified program.
#ifndef SDCOPT_INJECTOR_CAMPAIGN_H
#define SDCOPT_INJECTOR_CAMPAIGN_H

#include "injector/Results.h"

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
  /// At the PTX level, also count each instruction and sample its values.
  bool IsProfile = false;
  /// Gets the runtime's log of each run with a defect, unless it is empty.
  std::string LogPath;
  /// For the program, on top of ours.
  std::map<std::string, std::string> Environment;
  /// Campaigns that run side by side share one count, and stop together.
  std::shared_ptr<std::atomic<unsigned>> DeviceFaults =
      std::make_shared<std::atomic<unsigned>>();
  /// Called now and then, with this shard's counts.
  std::function<void(uint64_t Finished, uint64_t Total)> OnProgress =
      [](uint64_t, uint64_t) {};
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

llvm::Expected<Campaign> runCampaign(const CampaignPlan &Plan);

} // namespace sdc

#endif
