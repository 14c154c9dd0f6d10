// The one list of features. The extractor, the CSV header and the check on a
// model's inputs all derive from it; docs/model.md explains each.
#ifndef SDCOPT_PREDICTOR_FEATURES_H
#define SDCOPT_PREDICTOR_FEATURES_H

#include "llvm/ADT/StringRef.h"

#include <array>
#include <optional>

#define SDC_FEATURES(X)                                                        \
  /* The instruction's own attributes. */                                      \
  X(OpcodeClass, "opcode_class")                                               \
  X(IsFloat, "is_float")                                                       \
  X(Width, "width")                                                            \
  X(MemorySpace, "memory_space")                                               \
  X(IsUniform, "is_uniform")                                                   \
  X(LoopDepth, "loop_depth")                                                   \
  X(Executions, "log2_executions")                                             \
  X(Magnitude, "log2_magnitude")                                               \
  /* Its function. */                                                          \
  X(FeedsAddress, "feeds_address")                                             \
  X(FeedsBranch, "feeds_branch")                                               \
  X(FeedsLoopCounter, "feeds_loop_counter")                                    \
  X(FeedsStoredValue, "feeds_stored_value")                                    \
  X(FeedsAtomic, "feeds_atomic")                                               \
  X(FeedsExchange, "feeds_exchange")                                           \
  X(GlobalAddressDistance, "global_address_distance")                          \
  X(SharedAddressDistance, "shared_address_distance")                          \
  X(BranchDistance, "branch_distance")                                         \
  /* How an error in it propagates. */                                         \
  X(Users, "users")                                                            \
  X(SliceSize, "slice_size")                                                   \
  X(StoresReached, "stores_reached")                                           \
  X(StoreDistance, "store_distance")                                           \
  X(MaskingOnPath, "masking_on_path")                                          \
  X(AdditionsOnPath, "additions_on_path")                                      \
  X(ScalingOnPath, "log2_scaling_on_path")                                     \
  X(SpreadsByShared, "spreads_by_shared")                                      \
  X(SpreadsByShuffle, "spreads_by_shuffle")

namespace sdc {

enum class Feature : uint8_t {
#define SDC_ENUMERATOR(Id, Name) Id,
  SDC_FEATURES(SDC_ENUMERATOR)
#undef SDC_ENUMERATOR
};

inline constexpr std::array FeatureNames{
#define SDC_NAME(Id, Name) llvm::StringRef(Name),
    SDC_FEATURES(SDC_NAME)
#undef SDC_NAME
};

inline llvm::StringRef nameOf(Feature F) {
  return FeatureNames[static_cast<size_t>(F)];
}

inline std::optional<Feature> featureNamed(llvm::StringRef Name) {
  for (size_t I = 0; I < FeatureNames.size(); ++I)
    if (FeatureNames[I] == Name)
      return static_cast<Feature>(I);
  return std::nullopt;
}

/// The value of a distance when there is no path. Real ones stop short of it.
inline constexpr float Unreached = 64;

struct FeatureRow {
  std::array<float, FeatureNames.size()> Values{};

  float &operator[](Feature F) { return Values[static_cast<size_t>(F)]; }
  float operator[](Feature F) const { return Values[static_cast<size_t>(F)]; }
};

/// The relative errors at which labels and the severity tree are tabulated.
inline constexpr std::array<double, 7> ErrorLevels{1e-6, 1e-4, 1e-3, 1e-2,
                                                   1e-1, 1,    100};

/// What the faults injected into one instruction did.
struct Label {
  unsigned Trials = 0, Sdcs = 0;
  /// The SDCs whose error is known, and those of them above each level.
  unsigned Measured = 0;
  std::array<unsigned, ErrorLevels.size()> Above{};
};

struct Example {
  FeatureRow Features;
  Label Outcomes;
  /// Scales Outcomes, so that each program counts the same.
  double Weight = 1;
};

} // namespace sdc

#endif
