// The JSON form of the injector's records, for result files and for messages
// between sdctool and its agent.
#ifndef SDCOPT_INJECTOR_RECORDS_H
#define SDCOPT_INJECTOR_RECORDS_H

#include "injector/Defect.h"
#include "injector/LaunchSample.h"
#include "injector/Results.h"
#include "support/Json.h"

#include <map>

namespace sdc {

/// Written into campaign.json, and covers trials.csv too.
inline constexpr int CampaignVersion = 1;
/// Names the file that holds the agent's Job.
inline constexpr char JobVariable[] = "SDCOPT_AGENT_JOB";

/// A PTX module with faults and guards planted in it, and assembled.
struct PtxModule {
  struct Site {
    unsigned Line = 0, SourceLine = 0;
    std::string Text, SourceFile;
    /// A name for each 32 bits or less that it writes. Predicates end in '?'.
    std::vector<std::string> Destinations;
  };
  std::string Original, CubinPath;
  std::vector<Site> Sites;
  /// For each kernel, why it takes no faults; empty if it does.
  std::map<std::string, std::string> Kernels;
  std::vector<std::string> Variables, Constants;
  bool HasAtomics = false;
};

/// A run in which every kernel is guarded and keeps its results.
struct GuardedRun {
  bool IsWanted = false;
  /// By kernel. Without any, the agent measures them and plants no fault.
  std::map<std::string, uint32_t> HangLimits;
  uint64_t MostLaunches = 0, Trial = 0;
  uint32_t Thread = 0, Execution = 0;
};

/// One run of the program under the agent.
struct Job {
  /// Without launches, the agent surveys those of the Sample; or only counts
  /// all.
  Campaign Known;
  LaunchSample Sample;
  bool OnlyCounts = false;
  double StallAfter = 0;
  std::vector<uint64_t> Pending;
  std::string Folder, Scratch, Cupti, Nvdisasm;

  std::vector<PtxModule> PtxModules;
  GuardedRun Guarded;
  /// Only under FaultModel::Defect.
  Defect Defective;

  /// The agent appends one JSON object to it for each thing that it reports.
  std::string messagesPath() const { return Scratch + "/messages"; }
  /// With a defect, it keeps DefectTrial::Launches there, in 8 bytes.
  std::string progressPath() const { return Scratch + "/progress"; }
};

// The JSON library looks for these names.
// NOLINTBEGIN(readability-identifier-naming)
void to_json(Json &J, const LaunchRecord &Launch);
void from_json(const Json &J, LaunchRecord &Launch);
/// Without the trials.
void to_json(Json &J, const Campaign &Results);
void from_json(const Json &J, Campaign &Results);
void to_json(Json &J, const Job &Work);
void from_json(const Json &J, Job &Work);
// NOLINTEND(readability-identifier-naming)

} // namespace sdc

#endif
