// The table of a campaign's trials; docs/formats.md describes its columns.
#ifndef SDCOPT_INJECTOR_TRIALS_H
#define SDCOPT_INJECTOR_TRIALS_H

#include "support/Error.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace sdc {

enum class Outcome : uint8_t {
  Masked,
  Sdc,
  Detected,
  Crash,
  Hang,
  /// The thread ended before the chosen execution, as one that spins may.
  Unreached,
  /// Detected, and memory is right again.
  Repaired
};

inline constexpr std::array<llvm::StringRef, 7> OutcomeNames{
    "masked", "sdc", "detected", "crash", "hang", "unreached", "repaired"};
/// Those that every table shows.
inline constexpr size_t UsualOutcomes = 5;

struct Trial {
  uint64_t Number = 0;
  unsigned Launch = 0;
  std::string Kernel, Module;
  uint32_t Thread = 0, Execution = 0;
  std::optional<uint32_t> Offset;
  std::string Sass, Destination;
  uint32_t Keep = 0, Flip = 0;
  Outcome Result = Outcome::Masked;
  /// Of an SDC, where the element types are known.
  std::optional<double> Error;
  std::optional<uint32_t> PtxLine;
  std::string Ptx, SourceFile;
  std::optional<uint32_t> SourceLine;

  bool operator==(const Trial &) const = default;
};

std::string trialsHeader();
std::string formatTrial(const Trial &Row);
/// Leaves out a last row that is cut off.
llvm::Expected<std::vector<Trial>> parseTrials(llvm::StringRef Text,
                                               llvm::StringRef File);

struct OutcomeCounts {
  std::array<uint64_t, OutcomeNames.size()> Counts{};

  void add(const Trial &Row) { ++Counts[static_cast<size_t>(Row.Result)]; }
  uint64_t operator[](Outcome O) const {
    return Counts[static_cast<size_t>(O)];
  }
  /// The trials in which the fault took place.
  uint64_t injected() const;
};

} // namespace sdc

#endif
