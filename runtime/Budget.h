// Which version a launch takes, and whether it is timed. This is arithmetic
// alone; docs/budget.md gives the reasons. Callers hold the account's Turn.
#ifndef SDCOPT_RUNTIME_BUDGET_H
#define SDCOPT_RUNTIME_BUDGET_H

#include "runtime/Ledger.h"

namespace sdcopt_runtime_v2 {

// Functions, since a constant would be left in a unit that launches nothing.

/// The shares aim at this part of the budget. The rest is for timing, and for
/// the reserve that keeps the credit from refusing one rank and not another.
SDCOPT_FUNCTION double aim() { return 0.88; }
/// Below this part, shares are raised.
SDCOPT_FUNCTION double slack() { return 0.82; }
/// The most of a job's time that goes to timing it: while it is being learnt,
/// and after.
SDCOPT_FUNCTION double eagerTiming(double Budget) { return 0.08 * Budget; }
SDCOPT_FUNCTION double routineTiming() { return 0.002; }
/// The microseconds for which a pair of events holds up a stream.
SDCOPT_FUNCTION double sampleCost() { return 3.2; }
/// Samples that are taken before any credit can be known.
enum { FreePrices = 3, FreePairs = 4 };

enum Purpose { Untimed, AsPrice, AsFirstOfPair };

struct Choice {
  Version Which;
  Purpose Timing;
};

/// What a sample has shown.
struct Reading {
  Choice Taken;
  /// The size's counts, with this launch.
  double Launches, Protected;
  double Time, ClockError;
  /// The streams that were at work.
  int Crowd;
};

SDCOPT_FUNCTION Version favouriteOf(const Size &Of, bool UncappedFits) {
  return UncappedFits && !Of.PrefersCap ? Uncapped : Twins;
}

/// Nine in ten kernels add less, so it stands in until there is a measurement.
SDCOPT_FUNCTION double feared(const Job &Work, Version Which) {
  return most(1.25, 2 * Work.Row.Added) * (Work.Spills[Which] ? 3 : 1);
}

SDCOPT_FUNCTION double overheadOf(const Size &Of, Version Which) {
  return Of.Overhead > 0 ? Of.Overhead : feared(*Of.Owner, Which);
}

/// The SDCs that the model expects to remove for each unit of time. It is not
/// measured, so all ranks agree on it.
SDCOPT_FUNCTION double worthOf(const Job &Work) {
  const double Typical = 0.3;
  if (!Work.Row.IsProtected)
    return 0;
  return (Work.Row.Removed > 0 ? Work.Row.Removed : Typical) /
         most(Work.Row.Added, 0.1);
}

/// A first launch is often far slower than the rest.
SDCOPT_FUNCTION bool isPriced(const Size &Of) { return Of.Prices.Added > 1; }

/// Launches since the last sample count at the latest price.
SDCOPT_FUNCTION Times timesOf(const Size &Of) {
  const double Price = isPriced(Of) ? Of.Price : 0;
  const double Open = Price * (Of.Now.Protected - Of.Now.PricedProtected);
  Times Sum = Of.Now.Closed;
  Sum.Base += Price * (Of.Now.Launches - Of.Now.Priced);
  Sum.Covered += Open;
  if (Of.Now.IsChosen)
    Sum.Added += (Of.Now.Unsettled + Open) *
                 overheadOf(Of, Of.Owner->Versions[Uncapped].Function ? Uncapped
                                                                      : Twins);
  Sum.Added += Of.Now.TimingCost;
  return Sum;
}

/// Brings the account up to date with the size.
SDCOPT_FUNCTION void post(Size &Of) {
  const double Recurring = 8;
  Account &Home = *Of.Owner->Home;
  if (!Of.Now.IsPosted || Of.Now.Epoch != Home.Epoch)
    return;
  const Times Sum = timesOf(Of);
  const double Round = Of.Now.IsChosen && Of.Now.Launches >= Recurring
                           ? Of.Price * overheadOf(Of, Twins)
                           : 0;
  Home.Base += Sum.Base - Of.Now.Base;
  Home.Worth += (Sum.Base - Of.Now.Base) * worthOf(*Of.Owner);
  Home.Spent += Sum.Added - Of.Now.Spent;
  Home.Round += Round - Of.Now.Round;
  Of.Now.Base = Sum.Base;
  Of.Now.Spent = Sum.Added;
  Of.Now.Round = Round;
}

/// Each budget starts with no credit and no debt.
SDCOPT_FUNCTION void keepUp(Size &Of, unsigned Epoch, bool HasChoice) {
  Account &Home = *Of.Owner->Home;
  if (Home.Epoch != Epoch) {
    Home.Epoch = Epoch;
    Home.Base = Home.Spent = Home.Worth = Home.Round = 0;
  }
  if (Of.Now.Launches > 0 && Of.Now.Epoch == Epoch &&
      Of.Now.IsChosen == HasChoice)
    return;
  const Times Sum = timesOf(Of);
  Of.Earlier.Base += Sum.Base;
  Of.Earlier.Covered += Sum.Covered;
  Of.Earlier.Added += Sum.Added;
  __builtin_memset(&Of.Now, 0, sizeof Of.Now);
  Of.Now.Epoch = Epoch;
  Of.Now.IsChosen = HasChoice;
  Of.Now.IsPosted = HasChoice || !Of.Owner->Row.IsProtected;
  Of.IsPairOpen = false;
  Of.FirstTime = Of.LastTimed = Of.NextDuel = 0;
  if (Of.PricesArePlain != Of.Now.IsPosted)
    Of.Prices.Added = 0;
  Of.PricesArePlain = Of.Now.IsPosted;
  // Samples that are in flight will be dropped.
  Of.PricesAsked = Of.Prices.Added;
  Of.PairsAsked = Of.Cost.Gaps.Added;
}

/// The share of its launches that the size is to have protected; it may pass 1.
SDCOPT_FUNCTION double shareOf(const Size &Of, double Budget, double Overhead) {
  const Account &Home = *Of.Owner->Home;
  double Part = aim() * Budget;
  if (isPriced(Of) && Home.Worth > 0) {
    Part *= 0.5 + 0.5 * least(worthOf(*Of.Owner) * Home.Base / Home.Worth, 3);
    // Others have left credit unspent, or a fear has proved too great.
    const double Round = most(Home.Round, Of.Price * Overhead);
    Part *= most((slack() * Budget * Home.Base - Home.Spent) / Round - 0.5, 1);
  }
  return Part / Overhead;
}

/// The fraction of Number times the golden ratio.
SDCOPT_FUNCTION double lotOf(unsigned long long Number) {
  return static_cast<double>(Number * 0x9e3779b97f4a7c15UL >> 11) /
         static_cast<double>(1UL << 53);
}

/// Without a price, a size lives on what its own launches have earned.
SDCOPT_FUNCTION bool hasCredit(const Size &Of, double Budget, double Overhead) {
  const Account &Home = *Of.Owner->Home;
  if (!isPriced(Of))
    return (Of.Now.Protected + 1) * Overhead <= Budget * (Of.Now.Launches + 1);
  return Home.Spent + Overhead * Of.Price <= Budget * (Home.Base + Of.Price);
}

SDCOPT_FUNCTION bool affordsSamples(const Size &Of, int Count, double Share) {
  return Of.Now.TimingCost + Count * sampleCost() <= Share * timesOf(Of).Base;
}

SDCOPT_FUNCTION bool wantsPrice(const Size &Of, double Budget) {
  const double Stale = 256;
  if (Of.IsPairOpen)
    return Of.Now.Launches >= Of.LastTimed + Of.PairDistance;
  if (Of.PricesAsked < FreePrices)
    return true;
  const double Allowed = Budget > 0 ? eagerTiming(Budget) : routineTiming();
  // The last sample may be the first of a new phase.
  if (Of.PricesAsked == Of.Prices.Added && Of.Prices.Added &&
      areFarApart(Of.Prices.before(0), Of.Price) && !Of.Prices.isErratic())
    return affordsSamples(Of, 0, Allowed);
  return Of.Now.Launches >= Of.LastTimed + least(Of.LastTimed, Stale) &&
         affordsSamples(Of, 1, least(Allowed, routineTiming()) / 2);
}

SDCOPT_FUNCTION bool wantsPair(const Size &Of, double Budget, double Share) {
  if (Of.PairsAsked < FreePairs)
    return true;
  // Each pair has a plain launch, which might have been protected.
  if (Share > 0.5 &&
      Of.Now.Launches < Of.LastTimed + least(8.0 * Of.PairsAsked, 64))
    return false;
  const double Allowed = eagerTiming(Budget);
  return affordsSamples(
      Of, 2,
      Of.PairsAsked < Recent::Room ? Allowed : least(Allowed, routineTiming()));
}

/// Number counts the job's launches of all sizes.
SDCOPT_FUNCTION Choice chooseWithin(const Size &Of, double Budget,
                                    unsigned long long Number,
                                    Version Favourite) {
  const double Overhead = overheadOf(Of, Favourite);
  const double Share = shareOf(Of, Budget, Overhead);
  if (!Of.IsPairOpen && lotOf(Number) < Share &&
      hasCredit(Of, Budget, Overhead)) {
    const Choice Protect = {
        Favourite, wantsPair(Of, Budget, Share) ? AsFirstOfPair : Untimed};
    return Protect;
  }
  const Choice Spare = {Plain, wantsPrice(Of, Budget) ? AsPrice : Untimed};
  return Spare;
}

/// With no budget, the version that is thought slower is tried ever more
/// seldom.
SDCOPT_FUNCTION Choice chooseFastest(Size &Of, bool UncappedFits,
                                     bool WantsTimes) {
  enum { FirstDuel = 8 };
  const Version Favourite = favouriteOf(Of, UncappedFits);
  if (UncappedFits && !Of.IsPairOpen &&
      Of.Now.Launches >= most(Of.NextDuel, FirstDuel)) {
    const bool IsClose =
        Of.Duel.Gaps.Added && __builtin_fabs(Of.Duel.middle()) < 0.1;
    Of.NextDuel = Of.Now.Launches * (IsClose ? 2 : 8);
    const Choice Rival = {Favourite == Twins ? Uncapped : Twins, AsFirstOfPair};
    return Rival;
  }
  const Choice Usual = {
      Favourite,
      (Of.IsPairOpen || WantsTimes) && wantsPrice(Of, 0) ? AsPrice : Untimed};
  return Usual;
}

SDCOPT_FUNCTION void enter(Size &Of, Choice Taken) {
  Of.Now.Launches += 1;
  Of.Now.Protected += Taken.Which != Plain && Of.Owner->Row.IsProtected;
  if (Taken.Timing != Untimed) {
    const bool IsPaired = Of.IsPairOpen || Taken.Timing == AsFirstOfPair;
    Of.PairsAsked += Taken.Timing == AsFirstOfPair && Of.Now.IsChosen;
    Of.PricesAsked += Taken.Timing == AsPrice;
    if (IsPaired ? Of.PairsAsked > FreePairs : Of.PricesAsked > FreePrices)
      Of.Now.TimingCost += sampleCost();
    Of.IsPairOpen = Taken.Timing == AsFirstOfPair;
    Of.LastTimed = Of.Now.Launches;
  }
  post(Of);
}

/// That part of what was protected keeps the cost that it is thought to have.
SDCOPT_FUNCTION void settle(Size &Of, double Part) {
  if (Of.Overhead <= 0)
    return;
  Of.Now.Closed.Added += Part * Of.Now.Unsettled * Of.Overhead;
  Of.Now.Unsettled *= 1 - Part;
}

SDCOPT_FUNCTION void reviseOverhead(Size &Of, int Crowd) {
  const Job &Work = *Of.Owner;
  const double Feared = feared(Work, Of.FirstVersion);
  if (Of.Cost.Gaps.Added > Recent::Room)
    settle(Of, 1.0 / Of.Cost.Gaps.count());

  double Overhead = Of.Cost.addedAtMost(Crowd > 1);
  // Waiting for the kernels of other streams dilutes a ratio.
  if (Crowd > 1)
    Overhead =
        most(most(Overhead, Work.Row.Added), least(Overhead * Crowd, Feared));
  // Few pairs are of the heavy launches, which alone matter.
  if (Of.Prices.isErratic())
    Overhead = most(Overhead, Feared / 2);
  // One lucky pair must not open the gates, nor an unlucky one shut them for
  // good.
  const unsigned Pairs = Of.Cost.Gaps.count();
  if (Pairs == 1)
    Overhead = least(Overhead, 3 * Feared);
  Of.Overhead =
      most(Overhead, Pairs < FreePairs ? Feared / (1 << 3 * Pairs) : 0.002);
}

/// For a sample that says nothing. A few may be taken again for free.
SDCOPT_FUNCTION void forget(Size &Of, Purpose Timing) {
  const bool IsPaired = Timing == AsFirstOfPair || Of.FirstTime > 0;
  unsigned &Asked = IsPaired ? Of.PairsAsked : Of.PricesAsked;
  if (Asked && Of.Retries < FreePairs) {
    ++Of.Retries;
    --Asked;
    Of.NextDuel = 0;
  }
  Of.FirstTime = 0;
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
  if (HasChanged)
    settle(Of, 1);
  Of.Prices.add(Time, 1);
  Of.Price = Of.Prices.typical();
  const double Each = HasChanged ? Time : Of.Price;
  const double Covered = Each * (Seen.Protected - Of.Now.PricedProtected);
  Of.Now.Closed.Base += Each * (Seen.Launches - Of.Now.Priced);
  Of.Now.Closed.Covered += Covered;
  Of.Now.Unsettled += Covered;
  Of.Now.Priced = Seen.Launches;
  Of.Now.PricedProtected = Seen.Protected;

  if (Of.FirstTime > 0 && Seen.Taken.Which == Plain) {
    Of.Cost.add(Of.FirstTime, Seen.Time, Seen.ClockError);
    reviseOverhead(Of, Seen.Crowd);
  } else if (Of.FirstTime > 0 && Seen.Taken.Which != Of.FirstVersion) {
    const bool CapWasFirst = Of.FirstVersion == Twins;
    Of.Duel.add(CapWasFirst ? Of.FirstTime : Seen.Time,
                CapWasFirst ? Seen.Time : Of.FirstTime, Seen.ClockError);
    Of.PrefersCap = Of.Duel.middle() < 0;
  }
  Of.FirstTime = 0;
  post(Of);
}

} // namespace sdcopt_runtime_v2

#endif
