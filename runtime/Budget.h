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

/// What one launch may take.
struct Offer {
  /// Negative for none.
  double Budget;
  double Threads;
  bool Fits[VersionCount];
  /// It takes twins only if it cannot be rehearsed.
  bool MustRehearse;
};

SDCOPT_FUNCTION Scheme schemeOf(Version Which) {
  return Which == Rehearsed ? ByRehearsal : ByTwins;
}

SDCOPT_FUNCTION double protectedOf(const Size &Of) {
  return Of.Now.Protected[ByTwins] + Of.Now.Protected[ByRehearsal];
}

/// A first launch is often far slower than the rest.
SDCOPT_FUNCTION bool isPriced(const Size &Of) { return Of.Prices.Added > 1; }

/// Nine in ten kernels add less, so it stands in until there is a measurement.
/// A rehearsal also pays some microseconds for its further launches, and some
/// nanoseconds of a multiprocessor for each thread, however little that does.
SDCOPT_FUNCTION double feared(const Size &Of, Version Which) {
  const Job &Work = *Of.Owner;
  const double ForLaunches = 4, ForThread = 1e-3;
  if (Which != Rehearsed)
    return most(1.25, 2 * Work.Row.Added) * (Work.Spills[Which] > 0 ? 3 : 1);
  const double Fixed = ForLaunches + ForThread * Of.Threads /
                                         most(Work.Home->Multiprocessors, 1);
  return (Work.Spills[Which] > 0 ? 1.4 : 1.12) +
         (isPriced(Of) ? Fixed / Of.Price : 0.3);
}

SDCOPT_FUNCTION double overheadOf(const Size &Of, Version Which) {
  const double Measured = Of.By[schemeOf(Which)].Overhead;
  return Measured > 0 ? Measured : feared(Of, Which);
}

/// As the accounts know it.
SDCOPT_FUNCTION double overheadOf(const Size &Of, Scheme How) {
  return overheadOf(Of, How == ByRehearsal                      ? Rehearsed
                        : Of.Owner->Versions[Uncapped].Function ? Uncapped
                                                                : Twins);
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

/// Launches since the last sample count at the latest price.
SDCOPT_FUNCTION Times timesOf(const Size &Of) {
  const double Price = isPriced(Of) ? Of.Price : 0;
  Times Sum = Of.Now.Closed;
  Sum.Base += Price * (Of.Now.Launches - Of.Now.Priced);
  for (int How = 0; How < SchemeCount; ++How) {
    const double Open =
        Price * (Of.Now.Protected[How] - Of.Now.PricedProtected[How]);
    Sum.Covered += Open;
    if (Of.Now.IsChosen)
      Sum.Added += (Of.Now.Unsettled[How] + Open) *
                   overheadOf(Of, static_cast<Scheme>(How));
  }
  Sum.Added += Of.Now.TimingCost + Price * Of.Now.Sampled;
  return Sum;
}

/// Brings the account up to date with the size.
SDCOPT_FUNCTION void post(Size &Of) {
  const double Recurring = 8;
  Account &Home = *Of.Owner->Home;
  if (!Of.Now.IsPosted || Of.Now.Epoch != Home.Epoch)
    return;
  const Times Sum = timesOf(Of);
  const double Round =
      Of.Now.IsChosen && Of.Now.Launches >= Recurring
          ? Of.Price * overheadOf(Of, Of.Now.Protected[ByRehearsal] > 0
                                          ? ByRehearsal
                                          : ByTwins)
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
  Of.FirstTime = Of.LastTimed = Of.NextRehearsal = 0;
  __builtin_memset(Of.NextDuel, 0, sizeof Of.NextDuel);
  if (Of.PricesArePlain != Of.Now.IsPosted)
    Of.Prices.Added = 0;
  Of.PricesArePlain = Of.Now.IsPosted;
  // Samples that are in flight will be dropped.
  Of.PricesAsked = Of.Prices.Added;
  for (int How = 0; How < SchemeCount; ++How)
    Of.By[How].PairsAsked = Of.By[How].Cost.Gaps.Added;
}

/// What the size may add to its time, if Dearest is its dearest version.
SDCOPT_FUNCTION double allowanceOf(const Size &Of, double Budget,
                                   Version Dearest) {
  const Account &Home = *Of.Owner->Home;
  // A fear has a margin of its own.
  double Part = Of.By[schemeOf(Dearest)].Overhead > 0 ? aim() * Budget : Budget;
  if (isPriced(Of) && Home.Worth > 0) {
    Part *= 0.5 + 0.5 * least(worthOf(*Of.Owner) * Home.Base / Home.Worth, 3);
    // Others have left credit unspent, or a fear has proved too great.
    const double Round = most(Home.Round, Of.Price * overheadOf(Of, Dearest));
    Part *= most((slack() * Budget * Home.Base - Home.Spent) / Round - 0.5, 1);
  }
  return Part;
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
    return Of.Now.Protected[ByTwins] * overheadOf(Of, ByTwins) +
               Of.Now.Protected[ByRehearsal] * overheadOf(Of, ByRehearsal) +
               Of.Now.Sampled + Overhead <=
           Budget * (Of.Now.Launches + 1);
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

SDCOPT_FUNCTION bool wantsPair(const Size &Of, Scheme How, double Budget,
                               double Share) {
  const unsigned Asked = Of.By[How].PairsAsked;
  if (Asked < FreePairs)
    return true;
  // Each pair has a plain launch, which might have been protected.
  if (Share > 0.5 && Of.Now.Launches < Of.LastTimed + least(8.0 * Asked, 64))
    return false;
  const double Allowed = eagerTiming(Budget);
  return affordsSamples(
      Of, 2, Asked < Recent::Room ? Allowed : least(Allowed, routineTiming()));
}

/// Of the budget. Only rehearsals see a constant defect, and a small budget is
/// good for little else. They also cost what is feared, so twins wait for their
/// first timing.
SDCOPT_FUNCTION double partForRehearsals(const Size &Of, const Offer &Given) {
  const Expense &Other = Of.By[ByTwins];
  if (!Given.Fits[Rehearsed])
    return 0;
  if (Given.MustRehearse ||
      (Other.Overhead > 0 ? Other.Overhead >= overheadOf(Of, Rehearsed)
                          : Other.PairsAsked > 0))
    return 1;
  return most(1.0 / 3, least(0.75, 0.015 / Given.Budget));
}

/// Number counts the job's launches of all sizes.
SDCOPT_FUNCTION Choice chooseWithin(const Size &Of, const Offer &Given,
                                    unsigned long long Number) {
  const Version Doubled =
      Given.Fits[Uncapped] && Of.Favourite != Twins ? Uncapped : Twins;
  const double Part = partForRehearsals(Of, Given),
               Allowance = allowanceOf(Of, Given.Budget,
                                       Part > 0 ? Rehearsed : Doubled),
               Rehearsing = Part * Allowance / overheadOf(Of, Rehearsed),
               Share = Rehearsing +
                       (1 - Part) * Allowance / overheadOf(Of, Doubled),
               Lot = lotOf(Number);
  Version Which = Lot < Rehearsing ? Rehearsed : Doubled;
  if (Share >= 1 && Part < 1 &&
      !hasCredit(Of, Given.Budget, overheadOf(Of, Which)))
    Which = Doubled;
  if (!Of.IsPairOpen && Lot < Share &&
      hasCredit(Of, Given.Budget, overheadOf(Of, Which))) {
    const Choice Protect = {Which,
                            wantsPair(Of, schemeOf(Which), Given.Budget, Share)
                                ? AsFirstOfPair
                                : Untimed};
    return Protect;
  }
  const Choice Spare = {Plain,
                        wantsPrice(Of, Given.Budget) ? AsPrice : Untimed};
  return Spare;
}

/// Such twins have taken up to 29 times as long.
SDCOPT_FUNCTION bool spillsBadly(const Job &Work, Version Which) {
  return Work.Spills[Which] > 64;
}

/// The fastest version as far as can be told without a clock.
SDCOPT_FUNCTION Version likeliestOf(const Job &Work, const Offer &Given) {
  // A kernel that computes, and is that short of registers, has been tuned for
  // its occupancy.
  const bool IsTuned = Work.Spills[Twins] > 160 && Work.Row.Added > 0.7;
  const Version Doubled = Given.Fits[Uncapped] ? Uncapped : Twins;
  return Given.Fits[Rehearsed] &&
                 (Given.MustRehearse || spillsBadly(Work, Doubled) || IsTuned ||
                  Work.Row.Added > 1.15)
             ? Rehearsed
             : Doubled;
}

/// The launches before a version is first tried, so that a loss costs little.
SDCOPT_FUNCTION double firstDuelOf(const Size &Of, Version Rival) {
  const double Short = 20;
  if (Rival == Rehearsed)
    return Of.Owner->Row.Added > 0.6 ? 8 : 32;
  return Of.Favourite == Rehearsed && spillsBadly(*Of.Owner, Rival) &&
                 !(isPriced(Of) && Of.Price < Short)
             ? 1024
             : 8;
}

/// With no budget, the versions that are thought slower are tried ever more
/// seldom.
SDCOPT_FUNCTION Choice chooseFastest(Size &Of, const Offer &Given,
                                     bool WantsTimes) {
  const Version Likeliest = likeliestOf(*Of.Owner, Given);
  if (Of.Favourite == Plain)
    Of.Favourite = Likeliest;
  const bool Duels = Given.Fits[Of.Favourite] &&
                     !(Given.MustRehearse && Given.Fits[Rehearsed]);
  for (int Kind = Twins; Duels && Kind < VersionCount; ++Kind) {
    const Choice Rival = {static_cast<Version>(Kind), AsFirstOfPair};
    if (Kind == Of.Favourite || !Given.Fits[Kind] || Of.IsPairOpen ||
        Of.Now.Launches < most(Of.NextDuel[Kind], firstDuelOf(Of, Rival.Which)))
      continue;
    Of.NextDuel[Kind] = Of.Now.Launches * 8;
    return Rival;
  }
  WantsTimes |= Of.IsPairOpen ||
                (Of.Favourite == Rehearsed && Of.PricesAsked < FreePrices);
  const Choice Usual = {Duels ? Of.Favourite : Likeliest,
                        WantsTimes && wantsPrice(Of, 0) ? AsPrice : Untimed};
  return Usual;
}

SDCOPT_FUNCTION void enter(Size &Of, Choice Taken) {
  Of.Now.Launches += 1;
  Of.Now.Protected[schemeOf(Taken.Which)] +=
      Taken.Which != Plain && Of.Owner->Row.IsProtected;
  if (Taken.Timing != Untimed) {
    const bool IsFirst = Taken.Timing == AsFirstOfPair;
    if (IsFirst)
      Of.IsPairFree = !Of.Now.IsChosen ||
                      ++Of.By[schemeOf(Taken.Which)].PairsAsked <= FreePairs;
    Of.PricesAsked += !IsFirst;
    if (IsFirst || Of.IsPairOpen ? !Of.IsPairFree : Of.PricesAsked > FreePrices)
      Of.Now.TimingCost += sampleCost();
    Of.IsPairOpen = IsFirst;
    Of.LastTimed = Of.Now.Launches;
  }
  post(Of);
}

/// The blocks of a plain launch to run twice beforehand, or 0. A size's first
/// launches may be all that it has, so each pays for a sample of its own if it
/// is long enough. Resident blocks fill the GPU once, for a microsecond or
/// more.
SDCOPT_FUNCTION double blocksToSample(Size &Of, double Budget, double Blocks,
                                      double Resident) {
  const double Charge = 2.6, LeastTime = 40;
  const long Waves =
      static_cast<long>(aim() * Budget * Blocks / Resident / Charge);
  const double Part = least(static_cast<double>(Waves) * Resident, Blocks);
  if (Budget * (isPriced(Of) ? Of.Price : 2 * Blocks / Resident) < LeastTime ||
      protectedOf(Of) > 0)
    return 0;
  Of.Now.Sampled += Charge * Part / Blocks;
  return Part;
}

} // namespace sdcopt_runtime_v2

#endif
