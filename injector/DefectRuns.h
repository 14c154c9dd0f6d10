// Runs a program with a defect, again and again, and tells whether and how soon
// each was caught.
#ifndef SDCOPT_INJECTOR_DEFECTRUNS_H
#define SDCOPT_INJECTOR_DEFECTRUNS_H

#include "injector/Campaign.h"
#include "injector/Defect.h"

namespace sdc {

/// What is left open is drawn from the seed, or found from the program.
struct DefectPlan {
  std::optional<uint32_t> Multiprocessor, Lane;
  std::optional<Unit> In;
  /// Each gets the campaign's number of trials.
  std::vector<double> Rates{1};
};

enum class Fate : uint8_t { Caught, Missed, Masked, Unused, Crash, Hang };
inline constexpr llvm::StringRef FateNames[] = {"caught", "missed", "masked",
                                                "unused", "crash",  "hang"};

struct DefectTrial {
  Defect Planted;
  Fate Result = Fate::Unused;
  /// Of the kernel that was launched most since the defect first struck it: up
  /// to the first report, or to the end.
  uint64_t Launches = 0;
  /// What the first report says. It may leave two multiprocessors in doubt.
  bool ByRehearsal = false;
  std::optional<uint32_t> Named;
  /// Whether device memory ended as it does with no defect. Unknown if the run
  /// was cut short, or if runs with no defect differ.
  std::optional<bool> HasRightBits;
};

struct DefectResults {
  Settings Asked;
  std::vector<DefectTrial> Trials;
};

llvm::Expected<DefectResults> runDefects(const CampaignPlan &Plan,
                                         const DefectPlan &Wanted);

inline std::string defectsPath(const std::string &Folder) {
  return Folder + "/defects.json";
}
std::string formatDefectsJson(const DefectResults &Results);
std::string formatDefectsTable(const DefectResults &Results);

} // namespace sdc

#endif
