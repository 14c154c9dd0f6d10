// The JSON form of the injector's records, for result files and for messages
// between sdctool and its agent.
#ifndef SDCOPT_INJECTOR_RECORDS_H
#define SDCOPT_INJECTOR_RECORDS_H

#include "injector/Results.h"
#include "support/Json.h"

namespace sdc {

/// Written into campaign.json, and covers trials.csv too.
inline constexpr int CampaignVersion = 1;
/// Names the file that holds the agent's Job.
inline constexpr char JobVariable[] = "SDCOPT_AGENT_JOB";

/// One run of the program under the agent.
struct Job {
  /// Without launches, the agent only finds and counts them.
  Campaign Known;
  std::vector<uint64_t> Pending;
  std::string Folder, Scratch, Cupti, Nvdisasm;

  /// The agent appends one JSON object to it for each thing that it reports.
  std::string messagesPath() const { return Scratch + "/messages"; }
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
