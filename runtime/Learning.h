// What a timed launch teaches about the costs of its size. Callers hold the
// account's Turn.
#ifndef SDCOPT_RUNTIME_LEARNING_H
#define SDCOPT_RUNTIME_LEARNING_H

#include "runtime/Budget.h"

namespace sdcopt_runtime_v2 {

/// What a sample has shown.
struct Reading {
  Choice Taken;
  /// The size's counts, with this launch.
  double Launches, Protected[SchemeCount];
  double Time, ClockError;
  /// The streams that were at work.
  int Crowd;
};

/// That part of what was protected keeps the cost that it is thought to have.
SDCOPT_FUNCTION void settle(Size &Of, int How, double Part) {
  if (Of.By[How].Overhead <= 0)
    return;
  Of.Now.Closed.Added += Part * Of.Now.Unsettled[How] * Of.By[How].Overhead;
  Of.Now.Unsettled[How] *= 1 - Part;
}

SDCOPT_FUNCTION void reviseOverhead(Size &Of, int Crowd) {
  const Job &Work = *Of.Owner;
  Expense &Own = Of.By[schemeOf(Of.FirstVersion)];
  const double Feared = feared(Of, Of.FirstVersion);
  if (Own.Cost.Gaps.Added > Recent::Room)
    settle(Of, schemeOf(Of.FirstVersion), 1.0 / Own.Cost.Gaps.count());

  double Overhead = Own.Cost.addedAtMost(Crowd > 1);
  // Waiting for the kernels of other streams dilutes a ratio.
  if (Crowd > 1)
    Overhead =
        most(most(Overhead, Of.FirstVersion == Rehearsed ? 1 : Work.Row.Added),
             least(Overhead * Crowd, Feared));
  // Few pairs are of the heavy launches, which alone matter.
  if (Of.Prices.isErratic())
    Overhead = most(Overhead, Feared / 2);
  // One lucky pair must not open the gates, nor an unlucky one shut them for
  // good.
  const unsigned Pairs = Own.Cost.Gaps.count();
  if (Pairs == 1)
    Overhead = least(Overhead, 3 * Feared);
  Own.Overhead =
      most(Overhead, Pairs < FreePairs ? Feared / (1 << 3 * Pairs) : 0.002);
}

/// For a sample that says nothing. A few may be taken again for free.
SDCOPT_FUNCTION void forget(Size &Of, Choice Taken) {
  const bool IsFirst = Taken.Timing == AsFirstOfPair;
  const Version First = IsFirst ? Taken.Which : Of.FirstVersion;
  const bool IsPaired = IsFirst || Of.FirstTime > 0;
  unsigned &Asked =
      IsPaired ? Of.By[schemeOf(First)].PairsAsked : Of.PricesAsked;
  if (Of.Retries < 2 * FreePairs) {
    ++Of.Retries;
    Asked -= Asked > 0;
    if (IsPaired)
      Of.NextDuel[First] = least(Of.NextDuel[First], Of.Now.Launches);
  }
  Of.FirstTime = 0;
}

/// A rival that wins becomes the favourite, and the others are tried against it
/// when their turn comes.
SDCOPT_FUNCTION void judgeDuel(Size &Of, const Reading &Seen) {
  const double Close = 0.1;
  Comparison &Duel = Of.Duels[Of.FirstVersion];
  Duel.add(Of.FirstTime, Seen.Time, Seen.ClockError);
  if (__builtin_fabs(Duel.middle()) < Close)
    Of.NextDuel[Of.FirstVersion] =
        least(Of.NextDuel[Of.FirstVersion], 2 * Seen.Launches);
  if (Duel.middle() >= 0)
    return;
  Of.NextDuel[Of.Favourite] = Of.NextDuel[Of.FirstVersion];
  Of.Favourite = Of.FirstVersion;
  __builtin_memset(Of.Duels, 0, sizeof Of.Duels);
}

SDCOPT_FUNCTION void learn(Size &Of, const Reading &Seen) {
  const double Time = Seen.Time / Seen.Crowd;
  if (Seen.Taken.Timing == AsFirstOfPair) {
    Of.FirstTime = Seen.Time;
    Of.FirstVersion = Seen.Taken.Which;
    return;
  }
  // Nobody knows when the work changed, so the launches since the last sample
  // count as is worse for the credit. A single long one may have been held up.
  const bool HasChanged =
      areFarApart(Time, Of.Price) &&
      (Time < Of.Price || Of.FirstTime > 2 * Of.Price * Seen.Crowd);
  for (int How = 0; HasChanged && How < SchemeCount; ++How)
    settle(Of, How, 1);
  Of.Prices.add(Time, 1);
  Of.Price = Of.Prices.typical();
  const double Each = HasChanged ? Time : Of.Price;
  Of.Now.Closed.Base += Each * (Seen.Launches - Of.Now.Priced);
  Of.Now.Priced = Seen.Launches;
  for (int How = 0; How < SchemeCount; ++How) {
    const double Covered =
        Each * (Seen.Protected[How] - Of.Now.PricedProtected[How]);
    Of.Now.Closed.Covered += Covered;
    Of.Now.Unsettled[How] += Covered;
    Of.Now.PricedProtected[How] = Seen.Protected[How];
  }

  if (Of.FirstTime > 0 && Seen.Taken.Which == Plain) {
    Of.By[schemeOf(Of.FirstVersion)].Cost.add(Of.FirstTime, Seen.Time,
                                              Seen.ClockError);
    reviseOverhead(Of, Seen.Crowd);
  } else if (Of.FirstTime > 0 && Seen.Taken.Which == Of.Favourite &&
             Of.FirstVersion != Of.Favourite) {
    judgeDuel(Of, Seen);
  }
  Of.FirstTime = 0;
  post(Of);
}

} // namespace sdcopt_runtime_v2

#endif
