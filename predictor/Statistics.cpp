#include "predictor/Statistics.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace llvm;

namespace sdc {

static double quotient(double Top, double Bottom) {
  return Bottom > 0 ? Top / Bottom : 0;
}

/// Less their mean. Equal values share the mean of their ranks.
static std::vector<double> centredRanks(ArrayRef<RatePair> Rates,
                                        double RatePair::*Side) {
  std::vector<double> Sorted, Ranks;
  for (const RatePair &Pair : Rates)
    Sorted.push_back(Pair.*Side);
  sort(Sorted);
  for (const RatePair &Pair : Rates) {
    const auto Equal = std::ranges::equal_range(Sorted, Pair.*Side);
    Ranks.push_back(
        ((Equal.begin() - Sorted.begin()) - (Sorted.end() - Equal.end())) /
        2.0);
  }
  return Ranks;
}

Accuracy accuracyOf(ArrayRef<RatePair> Rates) {
  double Errors = 0, Called = 0, Prone = 0, Both = 0;
  for (const auto [Predicted, Measured] : Rates) {
    Errors += std::abs(Predicted - Measured);
    Called += Predicted >= ProneRate;
    Prone += Measured >= ProneRate;
    Both += std::min(Predicted, Measured) >= ProneRate;
  }
  double Products = 0, Left = 0, Right = 0;
  for (const auto [A, B] : zip(centredRanks(Rates, &RatePair::Predicted),
                               centredRanks(Rates, &RatePair::Measured))) {
    Products += A * B;
    Left += A * A;
    Right += B * B;
  }
  return {Rates.size(),
          quotient(Errors, Rates.size()),
          quotient(Both, Called),
          quotient(Both, Prone),
          quotient(2 * Both, Called + Prone),
          quotient(2 * Prone, Rates.size() + Prone),
          quotient(Products, std::sqrt(Left * Right))};
}

std::vector<CalibrationBin> calibrationOf(ArrayRef<RatePair> Rates) {
  std::vector<CalibrationBin> Bins(5);
  for (const auto [Predicted, Measured] : Rates) {
    auto &[Count, Mean] =
        Bins[std::min<size_t>(Predicted * Bins.size(), Bins.size() - 1)];
    ++Count;
    Mean.Predicted += (Predicted - Mean.Predicted) / Count;
    Mean.Measured += (Measured - Mean.Measured) / Count;
  }
  return Bins;
}

double costToCover(std::vector<RankedItem> Items, double Share) {
  sort(Items, [](const RankedItem &A, const RankedItem &B) {
    return A.Score > B.Score;
  });
  std::vector<RankedItem> Groups;
  double Wanted = 0, AllCost = 0, Spent = 0;
  for (const RankedItem &Item : Items) {
    if (Groups.empty() || Groups.back().Score != Item.Score)
      Groups.push_back({Item.Score, 0, 0});
    Groups.back().Cost += Item.Cost;
    Groups.back().Benefit += Item.Benefit;
    AllCost += Item.Cost;
    Wanted += Share * Item.Benefit;
  }
  for (const RankedItem &Group : Groups) {
    if (Group.Benefit >= Wanted - 1e-9)
      return quotient(Spent + Group.Cost * quotient(Wanted, Group.Benefit),
                      AllCost);
    Wanted -= Group.Benefit;
    Spent += Group.Cost;
  }
  return 1;
}

} // namespace sdc
