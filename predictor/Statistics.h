// How well scores agree with what faults really did.
#ifndef SDCOPT_PREDICTOR_STATISTICS_H
#define SDCOPT_PREDICTOR_STATISTICS_H

#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace sdc {

/// An instruction is prone from this SDC rate on, over this many trials.
inline constexpr double ProneRate = 0.3;
inline constexpr unsigned LeastTrials = 30;

struct RatePair {
  double Predicted, Measured;
};

struct Accuracy {
  size_t Instructions = 0;
  double MeanError = 0, Precision = 0, Recall = 0, F1 = 0;
  /// Of calling every instruction prone.
  double AllProneF1 = 0;
  /// Spearman's; 0 if either side is constant.
  double RankCorrelation = 0;
};

Accuracy accuracyOf(llvm::ArrayRef<RatePair> Rates);

struct CalibrationBin {
  size_t Instructions = 0;
  RatePair Mean{};
};

/// One bin for each fifth of the range of predictions.
std::vector<CalibrationBin> calibrationOf(llvm::ArrayRef<RatePair> Rates);

struct RankedItem {
  double Score, Cost, Benefit;
};

/// The share of all cost that it takes to reach Share of all benefit, from the
/// highest score down. Equal scores are taken evenly.
double costToCover(std::vector<RankedItem> Items, double Share);

} // namespace sdc

#endif
