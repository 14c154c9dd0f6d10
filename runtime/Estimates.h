// What a few timed launches say. Any one of them may have been held up, and a
// kernel's work may differ from launch to launch.
#ifndef SDCOPT_RUNTIME_ESTIMATES_H
#define SDCOPT_RUNTIME_ESTIMATES_H

#include "runtime/System.h"

namespace sdcopt_runtime_v2 {

SDCOPT_FUNCTION double least(double A, double B) { return A < B ? A : B; }
SDCOPT_FUNCTION double most(double A, double B) { return A < B ? B : A; }

SDCOPT_FUNCTION bool areFarApart(double A, double B) {
  return most(A, B) > 2 * least(A, B);
}

/// Of a small number that is at least 1. A C program need not link libm.
SDCOPT_FUNCTION double squareRoot(double Square) {
  double Root = Square;
  for (int Round = 0; Round < 6; ++Round)
    Root = (Root + Square / Root) / 2;
  return Root;
}

/// The latest few values of a series, each with a weight.
struct Recent {
  enum { Room = 15 };
  double Values[Room], Weights[Room];
  unsigned Added;

  SDCOPT_FUNCTION void add(double Value, double Weight) {
    Values[Added % Room] = Value;
    Weights[Added++ % Room] = Weight;
  }
  SDCOPT_FUNCTION unsigned count() const {
    return Added < Room ? Added : +Room;
  }
  SDCOPT_FUNCTION double before(unsigned Steps) const {
    return Values[(Added - 1 - Steps) % Room];
  }

  /// The least value that has Share of the weight at or below it.
  SDCOPT_FUNCTION double quantile(double Share) const {
    double Found = __DBL_MAX__;
    for (unsigned At = 0; At < count(); ++At) {
      double Below = 0, Total = 0;
      for (unsigned Other = 0; Other < count(); ++Other) {
        Below += Values[Other] <= Values[At] ? Weights[Other] : 0;
        Total += Weights[Other];
      }
      if (Below >= Share * Total)
        Found = least(Found, Values[At]);
    }
    return Found;
  }

  /// The median of the last three; of two, the smaller.
  SDCOPT_FUNCTION double typical() const {
    if (Added < 3)
      return least(before(0), before(Added - 1));
    return most(least(before(0), before(1)),
                least(most(before(0), before(1)), before(2)));
  }

  /// One that was held up makes two jumps, and a new phase makes one.
  SDCOPT_FUNCTION bool isErratic() const {
    int Jumps = 0;
    for (unsigned Steps = 1; Steps < count(); ++Steps)
      Jumps += areFarApart(before(Steps - 1), before(Steps));
    return Jumps > 3;
  }
};

/// Compares two versions by pairs of neighbouring launches. A pair's gap is its
/// difference over its sum, which is bounded, and unbiased if the work varies.
struct Comparison {
  Recent Gaps;
  /// How far the clock may be off, as a gap.
  double Noise;

  SDCOPT_FUNCTION void add(double Time, double Against, double ClockError) {
    const double Gap = (Time - Against) / (Time + Against);
    // A version's first launch finds the caches cold.
    if (Gaps.Added == 1)
      Gaps.Values[0] = least(Gaps.Values[0], most(Gap, 0));
    Gaps.add(Gap, least(Time, Against));
    Noise = ClockError / (Time + Against);
  }
  SDCOPT_FUNCTION double middle() const {
    return (Gaps.quantile(0.25) + Gaps.quantile(0.75)) / 2;
  }

  /// What the first version adds to the second: about one standard error high,
  /// or, if the pairs may be biased, by their whole spread.
  SDCOPT_FUNCTION double addedAtMost(bool MayBeBiased) const {
    const double Spread = Gaps.quantile(0.75) - Gaps.quantile(0.25);
    const double Margin =
        MayBeBiased ? most(Spread, Noise)
                    : most(0.7 * Spread, Noise) / squareRoot(Gaps.count());
    const double Gap = least(middle() + Margin, 0.99);
    return (1 + Gap) / (1 - Gap) - 1;
  }
};

} // namespace sdcopt_runtime_v2

#endif
