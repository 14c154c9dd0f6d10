#include "passes/schemes/twin/TwinPlan.h"

#include "passes/baseline/Rounding.h"
#include "passes/cost/Parts.h"
#include "passes/schemes/twin/Constants.h"
#include "passes/schemes/twin/Quotients.h"

#include <cmath>

using namespace llvm;

namespace sdc {

/// Unless a coverage or a budget is given, a function's set has the least
/// `log(time) + Aversion * missed^2`, where `missed` is the share of its SDCs
/// that it leaves. It never leaves more than MostMissed. Where only severe SDCs
/// count, the aversion falls with their share of all.
struct Caution {
  double Aversion = 5.5, MostMissed = 0.2;

  /// Where only this Share of the SDCs counts, and as many may be left as
  /// before.
  Caution forShare(double Share) const {
    constexpr double NearlyBare = 0.5;
    return {Aversion * Share * Share, std::min(MostMissed / Share, NearlyBare)};
  }
};

/// The issue slots of a thread's second reads and last test, of settling a
/// load that may race, and of letting two NaNs pass.
static constexpr double FixedSlots = 8, ReconcilingSlots = 4, NanSlots = 3;

/// A loop's test is checked only on the way out.
static double checksAt(const Dataflow::Node &User) {
  return User.Executions * (User.EndsLoop ? User.RarestWay : 1);
}

static void addChainCosts(const Dataflow &Flow, ArrayRef<Eligibility> Eligible,
                          const Workload &Load, unsigned Index,
                          std::vector<Candidate> &Candidates) {
  const Dataflow::Node &N = Flow.Nodes[Index];
  Candidate &C = Candidates[Index];
  const double Words = divideCeil(N.resultBits(), 32);
  C.CheckCost = Words * N.Executions + Load.Merged;
  C.CopyCost = N.IsConstant ? 0 : C.CheckCost;
  if (N.Op && N.Op->IsFloat && N.resultBits() == 64 &&
      !N.is(ptx::OpClass::Load))
    C.CheckCost += NanSlots * N.Executions;
  // A user that can have no twin always needs the check, where it is cheaper.
  double Forced = 0;
  for (const Dataflow::Edge &User : N.Users) {
    if (Eligible[User.Node].Obstacle.empty() && User.Role != ptx::Role::Handle)
      C.Users.push_back(User.Node);
    else
      Forced =
          std::max(Forced, std::min(C.CheckCost,
                                    Words * checksAt(Flow.Nodes[User.Node])));
  }
  // Checked half-way, a branch's predicate would be computed afresh by ptxas.
  C.NeedsUsers = N.resultBits() == 1;
  C.Cost += Forced;
  C.CheckCost -= Forced;
  if (N.isPhi())
    for (const Dataflow::Edge &Input : N.Inputs)
      Candidates[Input.Node].Carried.push_back(Index);
  else if (const auto Carrier = carrierOf(Flow, N);
           Carrier && C.Eligible && !verifyingSlots(N) && !scalesIndex(Flow, N))
    Candidates[*Carrier].Carried.push_back(Index);
  else if (const auto Base = N.addressInput(); Base && C.Eligible)
    Candidates[*Base].Carried.push_back(Index);
}

static bool isShortArm(const BasicBlock &Block) {
  constexpr size_t Longest = 8;
  return Block.getSinglePredecessor() && Block.getSingleSuccessor() &&
         hasNItemsOrLess(Block, Longest);
}

/// With their costs in issue slots, and no benefits yet.
static std::vector<Candidate> candidatesOf(const Dataflow &Flow,
                                           ArrayRef<Eligibility> Eligible,
                                           ArrayRef<Workload> Workloads,
                                           double CyclesPerSlot) {
  std::vector<Candidate> Candidates(Flow.Nodes.size());
  StringMap<unsigned> LastExchange;
  for (const auto [Index, N, C] : enumerate(Flow.Nodes, Candidates)) {
    C.Eligible = Eligible[Index].Obstacle.empty();
    // A twin phi is no instruction, but it holds a register.
    C.Cost = 0.05 * N.Executions;
    if (N.Op && N.Op->Results && !N.IsConstant)
      C.Cost =
          Workloads[Index].Twin[Issue] / CyclesPerSlot +
          Eligible[Index].NeedsReconciling * ReconcilingSlots * N.Executions;
    addChainCosts(Flow, Eligible, Workloads[Index], Index, Candidates);
    if (staysFused(*N.I))
      C.TiedTo = N.Users.front().Node;
    // Twins can take a short branch of their own only if they stand alone.
    else if (N.is(ptx::OpClass::Load) && C.Eligible && C.Users.size() == 1 &&
             Flow.Nodes[C.Users[0]].I->getParent() == N.I->getParent() &&
             isShortArm(*N.I->getParent()))
      C.TiedTo = C.Users[0];
    // Lanes may meet at different exchanges, so all must run equally many.
    if (N.is(ptx::OpClass::Exchange) && C.Eligible) {
      unsigned &Last = LastExchange.try_emplace(N.Op->Syntax.mnemonic(), Index)
                           .first->second;
      C.TiedTo = std::exchange(Last, Index);
    }
  }
  return Candidates;
}

/// Never 0.
static double benefitOf(ArrayRef<Candidate> Candidates) {
  return sum_of(map_range(Candidates, std::mem_fn(&Candidate::Benefit)), 1e-9);
}

namespace {

class Planner {
public:
  Planner(const Dataflow &Flow, ArrayRef<Eligibility> Eligible,
          const Scores &Scored, ArrayRef<Workload> Workloads,
          const TimeModel &Time, const HardenOptions &Options)
      : Flow(Flow), Scored(Scored), Workloads(Workloads), Time(Time),
        Options(Options),
        InSlots(candidatesOf(Flow, Eligible, Workloads, Time.Speed.IssueSlot)) {
    Subset All;
    for (const Candidate &C : InSlots)
      All.push_back(C.Eligible);
    Slopes = Time.slopes(cyclesOf(All));
    ByAllSdcs = weigh(0);
  }

  const std::vector<Candidate> &byAllSdcs() const { return ByAllSdcs; }

  /// A benefit is the SDCs expected whose error is above Tolerance. A cost is
  /// in issue slots, or the work of another unit that delays as much.
  std::vector<Candidate> weigh(double Tolerance) const {
    std::vector<Candidate> Candidates = InSlots;
    for (const auto [N, W, C] : zip(Flow.Nodes, Workloads, Candidates)) {
      if (!N.Op || !N.Op->Results || N.IsConstant)
        continue;
      for (const auto [Busy, Slope] : drop_begin(zip(W.Twin, Slopes)))
        C.Cost += Busy * Slope / slotSlope();
      if (const Score S = Scored.lookup(ptx::siteOf(*N.I)->Index); S.Severity)
        C.Benefit = S.Sdcs * S.Severity->severeShare(Tolerance) * W.Targets;
    }
    return Candidates;
  }

  double timeOf(const Subset &Set, Cycles Added = {}) const {
    for (const auto [Sum, More] : zip(Added, cyclesOf(Set)))
      Sum += More;
    return Time.ratio(Added);
  }

  /// Any loop whose length is a guess may hold all of the SDCs, or none. So in
  /// each such loop, and in the rest, at most this many times the share is left
  /// that the whole function may miss.
  Subset cover(std::vector<Candidate> Candidates, Caution Care) const {
    constexpr double Leeway = 1.25;
    const double Floor = 1 - Leeway * (Options.Coverage ? 1 - *Options.Coverage
                                                        : Care.MostMissed);
    Subset Set = coverAsGuessed(Candidates, Care);
    if (Parts.size() < 2)
      return Set;
    bool HasGrown = false;
    for (const Part &Own : Parts) {
      std::vector<Candidate> Within = Candidates;
      for (const auto [C, IsIn] : zip(Within, Own.Nodes)) {
        C.Benefit *= IsIn && C.Eligible;
        C.Eligible &= IsIn;
      }
      if (coverageOf(Within, Set) >= Floor)
        continue;
      for (const auto [C, IsNeeded] :
           zip(Candidates, selectForCoverage(Within, Floor)))
        C.Required |= IsNeeded && C.Eligible;
      HasGrown = true;
    }
    return HasGrown ? coverAsGuessed(Candidates, Care) : Set;
  }

  Subset coverAsGuessed(ArrayRef<Candidate> Candidates, Caution Care) const {
    if (Options.Coverage)
      return selectForCoverage(Candidates, *Options.Coverage / Caught);
    const double Total = benefitOf(Candidates);
    const Subset Best = selectForLoss(
        Candidates,
        [&](double Covered) {
          return Total * slotSlope() /
                 (2 * Care.Aversion * std::max(1 - Covered, 1e-6));
        },
        [&](const Subset &Set) {
          return std::log(timeOf(Set)) +
                 Care.Aversion * std::pow(1 - coverageOf(Candidates, Set), 2);
        });
    return coverageOf(Candidates, Best) >= 1 - Care.MostMissed
               ? Best
               : selectForCoverage(Candidates, 1 - Care.MostMissed);
  }

  /// A looser tolerance must never protect more. So the sets of a ladder of
  /// tolerances are nested, outwards from the default's. Each looser one may
  /// leave as many SDCs above it as the default does.
  Subset coverSevere() const {
    const double Tolerance = Options.Tolerance;
    static constexpr double Tighter[] = {3e-3, 1e-3, 1e-4, 1e-5, 1e-6, 0},
                            Looser[] = {0.03, 0.1, 0.3, 1, 10, 100};
    double Rung = HardenOptions().Tolerance;
    const std::vector<Candidate> ByDefault = weigh(Rung);
    const double Severe = benefitOf(ByDefault), All = benefitOf(ByAllSdcs);
    const auto CautionFor = [&](ArrayRef<Candidate> Candidates) {
      const double Own = benefitOf(Candidates);
      Caution Care;
      Care.Aversion *= std::max(Own, Severe) / All;
      return Care.forShare(std::min(Own / Severe, 1.0));
    };
    Subset Set = cover(ByDefault, CautionFor(ByDefault));
    const bool Tightens = Tolerance < Rung;
    for (const double Next : Tightens ? Tighter : Looser) {
      if (Tightens ? Rung <= Tolerance : Next > Tolerance)
        break;
      Rung = Next;
      std::vector<Candidate> Candidates = weigh(Rung);
      for (const auto [C, IsIn] : zip(Candidates, Set))
        (Tightens ? C.Required : C.Eligible) = IsIn;
      Set = cover(Candidates, CautionFor(Candidates));
    }
    return Set;
  }

  /// Any loop whose length is a guess may take all of the time, or none. So
  /// each such loop, and the rest, first spends in proportion to its own work.
  Subset afford(std::vector<Candidate> Candidates, double Budget) const {
    const auto Fits = [&](const Subset &Set) { return timeOf(Set) <= Budget; };
    Subset AsGuessed = selectForCost(Candidates, Fits);
    if (Parts.size() < 2 || Fits(selectAtPrice(Candidates, 0)))
      return AsGuessed;
    const double Spent = costOf(Candidates, AsGuessed);
    std::vector<Candidate> Fair = Candidates;
    for (const Part &Own : Parts) {
      std::vector<Candidate> Within = Candidates;
      for (const auto [C, IsIn] : zip(Within, Own.Nodes))
        C.Eligible &= IsIn;
      const Subset Set = selectForCost(Within, [&](const Subset &Some) {
        return costOf(Within, Some) <= Own.Share * Spent;
      });
      for (const auto [C, IsIn, IsChosen] : zip(Fair, Own.Nodes, Set))
        C.Eligible &= !IsIn || IsChosen;
    }
    for (const auto [C, IsIn] : zip(Candidates, selectForCost(Fair, Fits)))
      C.Required = IsIn;
    return selectForCost(Candidates, Fits);
  }

private:
  Cycles cyclesOf(const Subset &Set) const {
    Cycles Added{};
    for (const auto [W, IsIn] : zip(Workloads, Set))
      for (const auto [Sum, Busy] : zip(Added, W.Twin))
        Sum += IsIn ? Busy : 0;
    const double Slots = costOf(InSlots, Set);
    Added[Issue] = Slots > 0 ? (Slots + FixedSlots) * Time.Speed.IssueSlot : 0;
    return Added;
  }

  double slotSlope() const { return Slopes[Issue] * Time.Speed.IssueSlot; }

  const Dataflow &Flow;
  const Scores &Scored;
  ArrayRef<Workload> Workloads;
  const TimeModel &Time;
  const HardenOptions &Options;
  const std::vector<Candidate> InSlots;
  const std::vector<Part> Parts = partsOf(Flow, Workloads);
  /// Where everything is protected.
  Cycles Slopes{};
  std::vector<Candidate> ByAllSdcs;
};

} // namespace

TwinPlan planTwins(const Dataflow &Flow, ArrayRef<Eligibility> Eligible,
                   const Scores &Scored, ArrayRef<Workload> Workloads,
                   const TimeModel &Time, const Cycles &Besides,
                   const HardenOptions &Options, double Effort) {
  const Planner Choose(Flow, Eligible, Scored, Workloads, Time, Options);
  const std::vector<Candidate> &All = Choose.byAllSdcs();
  const auto Severe = Choose.weigh(Options.Tolerance);
  const bool OnlySevere = Options.Protect == Policy::Severe;
  Subset Set;
  if (Options.Protect == Policy::Full)
    Set = selectAtPrice(All, 0);
  else if (Options.Budget)
    Set = Choose.afford(OnlySevere ? Severe : All, *Options.Budget);
  else if (OnlySevere)
    Set = Choose.coverSevere();
  else
    Set = Choose.cover(All, {});
  if (Effort < 1) {
    const auto &Weighed = OnlySevere ? Severe : All;
    Set = selectForCoverage(Weighed, Effort * coverageOf(Weighed, Set));
  }
  double Removed = 0, Targets = 0;
  for (const auto [C, W, IsIn] : zip(All, Workloads, Set)) {
    Removed += IsIn && usesModel(Options.Protect) ? Caught * C.Benefit : 0;
    Targets += W.Targets;
  }
  return {Set,
          {Caught * coverageOf(All, Set), Caught * coverageOf(Severe, Set),
           Choose.timeOf(Set, Besides), Removed ? Removed / Targets : 0,
           Time.waiting(), Time.waitPerSpill()}};
}

} // namespace sdc
