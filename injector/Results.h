// A campaign's folder: campaign.json, trials.csv, and the PTX of each module.
#ifndef SDCOPT_INJECTOR_RESULTS_H
#define SDCOPT_INJECTOR_RESULTS_H

#include "injector/Faults.h"
#include "injector/Trials.h"
#include "support/VersionNames.h"

namespace sdc {

inline constexpr uint64_t MostTrials = 4'000'000;

/// Where faults are planted: in the machine code, or by a pass over the PTX.
enum class Level { Sass, Ptx };
inline constexpr llvm::StringRef LevelNames[] = {"sass", "ptx"};

/// What decides a campaign's trials. Shards of one campaign agree on all of it.
struct Settings {
  std::vector<std::string> Command;
  uint64_t Trials = 1000, Seed = 1;
  FaultModel Model = FaultModel::OneBit;
  /// A regular expression over demangled names; empty for all kernels.
  std::string Kernels;
  /// For each allocation in the program's order. The last one repeats.
  std::vector<ElementType> OutputTypes;

  Level Where = Level::Sass;
  /// Judge the program's output, not the memory at the kernel's end.
  bool WholeProgram = false;
  /// A shell command that reads that output and fails if it is wrong.
  std::string Check;
  /// The share of instructions that take faults.
  double Share = 1;
  /// Which version of each kernel runs, where it has several.
  Version Kind = Version::Twins;
  /// About how many launches take faults, and the number after which the
  /// program is ended; 0 for all.
  uint64_t Launches = 0, LaunchLimit = 0;
  /// Never replay a fault's block alone.
  bool WholeGrid = false;

  bool operator==(const Settings &) const = default;
};

/// In ElementType's order.
inline constexpr llvm::StringRef ElementTypeNames[] = {
    "unknown", "i32", "f16", "f32", "f64", "auto"};

struct LaunchRecord {
  std::string Kernel, Module;
  /// Of instructions that write a register: those that can be hit, and the
  /// rest.
  uint64_t Executions = 0, Untargeted = 0;
  /// Why it takes no faults; empty if it does.
  std::string Declined;
  /// Allocations whose contents differ between fault-free runs.
  unsigned NoisyAllocations = 0;
  /// Which of its kernel's launches it is, from 0.
  uint64_t Ordinal = 0;
  /// In a sample: itself, and the launches around it that were left out.
  double StandsFor = 1;
  /// Only the block with the fault was replayed.
  bool ByBlock = false;

  uint64_t weightedExecutions() const {
    return static_cast<long double>(Executions) * StandsFor;
  }
};

struct Shard {
  unsigned Index = 0, Count = 1;
  bool owns(uint64_t Trial) const { return Trial % Count == Index; }
  uint64_t shareOf(uint64_t Trials) const {
    return Trials / Count + (Index < Trials % Count);
  }
  bool operator==(const Shard &) const = default;
};

struct Campaign {
  Settings Asked;
  Shard Part;
  std::string Device, Driver, Toolkit;
  std::vector<LaunchRecord> Launches;
  /// Trials that the device itself faulted or stalled on.
  unsigned DeviceFaults = 0;
  /// Spent running trials, without starting the program.
  double Seconds = 0;
  std::vector<Trial> Trials;

  Shares executions() const;
  /// Whether every trial of its shard is there.
  bool isFinished() const {
    return Trials.size() >= Part.shareOf(Asked.Trials);
  }
};

inline std::string descriptionPath(const std::string &Folder) {
  return Folder + "/campaign.json";
}
inline std::string trialsPath(const std::string &Folder) {
  return Folder + "/trials.csv";
}
inline std::string ptxPath(const std::string &Folder,
                           const std::string &Module) {
  return Folder + "/" + Module + ".ptx";
}

/// Where a whole-program campaign keeps the outcomes at the kernel's end.
inline std::string replayFolder(const std::string &Folder) {
  return Folder + "/replay";
}

bool holdsShards(const std::string &Folder);
/// The files that Folder may hold for these results.
std::vector<std::string> campaignFiles(const std::string &Folder,
                                       const Campaign &Results);

/// Drops a last row that a killed campaign left without all its cells.
llvm::Expected<Campaign> loadCampaign(const std::string &Folder);
/// Drops any last row without a line end, whose last cell may be cut off too.
llvm::Expected<Campaign> loadCampaignToResume(const std::string &Folder);
/// Fails unless every trial of its shard is there. Those that have run so far
/// are no fair sample: launches take theirs in turn, and a whole-program
/// campaign judges its SDCs last.
llvm::Expected<Campaign> loadFinishedCampaign(const std::string &Folder);
/// Writes the trials in order.
llvm::Error saveCampaign(const std::string &Folder, Campaign &Results);

/// Copies the PTX that From has for these launches and To lacks.
llvm::Error copyPtx(const std::vector<LaunchRecord> &Launches,
                    const std::string &From, const std::string &To);

/// Joins shards into Folder. A folder of shard-N folders stands for them all.
llvm::Expected<Campaign> mergeCampaigns(const std::vector<std::string> &Shards,
                                        const std::string &Folder);

} // namespace sdc

#endif
