// The one list of features. The extractor, the CSV header and the check on a
// model's inputs all derive from it; docs/model.md explains each.
#ifndef SDCOPT_PREDICTOR_FEATURES_H
#define SDCOPT_PREDICTOR_FEATURES_H

#include "llvm/ADT/StringRef.h"

#include <array>
#include <cmath>
#include <optional>

#define SDC_FEATURES(X)                                                        \
  X(OpcodeClass, "opcode_class", Attributes, Number)                           \
  X(IsFloat, "is_float", Attributes, Flag)                                     \
  X(Width, "width", Attributes, Number)                                        \
  X(Size, "machine_instructions", Attributes, Number)                          \
  X(Constants, "constant_operands", Attributes, Number)                        \
  X(Literal, "log2_literal", Attributes, Number)                               \
  X(Relation, "relation", Attributes, Number)                                  \
  X(MemorySpace, "memory_space", Attributes, Number)                           \
  X(IsUniform, "is_uniform", Attributes, Flag)                                 \
  X(LoopDepth, "loop_depth", Attributes, Number)                               \
  X(Executions, "log2_executions", Attributes, Number)                         \
  X(Magnitude, "log2_magnitude", Attributes, Number)                           \
  X(FeedsAddress, "feeds_address", Function, Flag)                             \
  X(FeedsBranch, "feeds_branch", Function, Flag)                               \
  X(FeedsLoopCounter, "feeds_loop_counter", Function, Flag)                    \
  X(EndsLoop, "ends_loop", Function, Flag)                                     \
  X(FeedsStoredValue, "feeds_stored_value", Function, Flag)                    \
  X(FeedsAtomic, "feeds_atomic", Function, Flag)                               \
  X(FeedsExchange, "feeds_exchange", Function, Flag)                           \
  X(GlobalAddressDistance, "global_address_distance", Function, Number)        \
  X(SharedAddressDistance, "shared_address_distance", Function, Number)        \
  X(BranchDistance, "branch_distance", Function, Number)                       \
  X(GuardedShare, "log2_guarded_share", Function, Number)                      \
  X(Users, "users", Propagation, Number)                                       \
  X(SliceSize, "slice_size", Propagation, Number)                              \
  X(StoresReached, "stores_reached", Propagation, Number)                      \
  X(StoreDistance, "store_distance", Propagation, Number)                      \
  X(MaskingOnPath, "masking_on_path", Propagation, Number)                     \
  X(AdditionsOnPath, "additions_on_path", Propagation, Number)                 \
  X(ScalingOnPath, "log2_scaling_on_path", Propagation, Number)                \
  X(OutputChance, "output_chance", Propagation, Number)                        \
  X(SymptomChance, "symptom_chance", Propagation, Number)                      \
  X(SkipChance, "skip_chance", Propagation, Number)                            \
  X(SilentChance, "silent_chance", Propagation, Number)                        \
  X(LargeErrorShare, "large_error_share", Propagation, Number)                 \
  X(SpreadsByShared, "spreads_by_shared", Propagation, Flag)                   \
  X(SpreadsByShuffle, "spreads_by_shuffle", Propagation, Flag)                 \
  X(TrueShare, "true_share", Attributes, Number)                               \
  X(Heat, "log2_share_of_hottest", Attributes, Number)                         \
  X(ByBlock, "depends_on_block", Attributes, Flag)                             \
  X(FromMemory, "depends_on_memory", Attributes, Flag)                         \
  X(ProducerClass, "producer_class", Attributes, Number)                       \
  X(UserClass, "user_class", Function, Number)                                 \
  X(OnlyCompared, "only_compared", Function, Flag)                             \
  X(CompareDistance, "compare_distance", Function, Number)                     \
  X(BranchShare, "branch_taken_share", Function, Number)                       \
  X(BlockAxes, "block_axes", Function, Number)                                 \
  X(GridAxes, "grid_axes", Function, Number)                                   \
  X(StridesOverGrid, "strides_over_grid", Function, Flag)                      \
  X(HasBarrier, "has_barrier", Function, Flag)                                 \
  X(FunctionSize, "log2_function_size", Function, Number)                      \
  X(FloatShare, "float_share", Function, Number)                               \
  X(ChoiceDistance, "choice_distance", Propagation, Number)                    \
  X(NarrowingDistance, "narrowing_distance", Propagation, Number)              \
  X(CommonStore, "feeds_common_store", Propagation, Flag)                      \
  X(LowBitsChance, "low_bits_chance", Propagation, Number)                     \
  X(HighBitsChance, "high_bits_chance", Propagation, Number)                   \
  X(DivertChance, "divert_chance", Propagation, Number)                        \
  X(LanesUsed, "lanes_used", Propagation, Number)                              \
  X(MeanSilentChance, "mean_silent_chance", Propagation, Number)               \
  X(UserSilentChance, "user_silent_chance", Propagation, Number)

namespace sdc {

enum class Feature : uint8_t {
#define SDC_ENUMERATOR(Id, Name, Group, Kind) Id,
  SDC_FEATURES(SDC_ENUMERATOR)
#undef SDC_ENUMERATOR
};

inline constexpr std::array FeatureNames{
#define SDC_NAME(Id, Name, Group, Kind) llvm::StringRef(Name),
    SDC_FEATURES(SDC_NAME)
#undef SDC_NAME
};

/// The instruction's own attributes, its function, and how its errors spread.
enum class FeatureGroup : uint8_t { Attributes, Function, Propagation };
inline constexpr std::array<llvm::StringRef, 3> FeatureGroupNames{
    "attributes", "function", "propagation"};

inline constexpr std::array FeatureGroups{
#define SDC_GROUP(Id, Name, Group, Kind) FeatureGroup::Group,
    SDC_FEATURES(SDC_GROUP)
#undef SDC_GROUP
};

/// A flag is 0 or 1.
enum class FeatureKind : uint8_t { Flag, Number };

inline constexpr std::array FeatureKinds{
#define SDC_KIND(Id, Name, Group, Kind) FeatureKind::Kind,
    SDC_FEATURES(SDC_KIND)
#undef SDC_KIND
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

/// The first release had these. A table of labels may lack any later one, which
/// then is Absent.
inline constexpr size_t FirstFeatures =
    static_cast<size_t>(Feature::SpreadsByShuffle) + 1;
inline constexpr float Absent = -0x1p20;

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

  double rate() const { return static_cast<double>(Sdcs) / Trials; }
  /// Its weight in training. A hot instruction matters more than a cold one,
  /// but teaches little more once its rate is known.
  double evidence() const { return std::sqrt(Trials); }
  void operator+=(const Label &More) {
    Trials += More.Trials;
    Sdcs += More.Sdcs;
    Measured += More.Measured;
    for (size_t L = 0; L < Above.size(); ++L)
      Above[L] += More.Above[L];
  }
  auto operator<=>(const Label &) const = default;
};

struct Example {
  FeatureRow Features;
  Label Outcomes;
  /// Scales its evidence, so that each program counts the same.
  double Weight = 1;
};

} // namespace sdc

#endif
