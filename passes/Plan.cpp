#include "passes/Plan.h"

#include "passes/Rounding.h"

using namespace llvm;

namespace sdc {

/// The predicted coverage that each policy reaches in each function: of all
/// SDCs, and of the severe ones.
static constexpr double SdcCoverage = 0.95, SevereCoverage = 0.92;
/// Of a protected instruction's SDCs, the share that its twin removes. ptxas
/// shares some code between the two, and adds moves after the checks.
static constexpr double Caught = 0.98;

Expected<Scores> score(const FunctionFeatures &Features,
                       const Model &Predictor) {
  SDC_TRY(Proneness, Predictor.proneness(Features.Rows));
  Scores Result;
  for (const auto [Where, Row, Prone] :
       zip(Features.Sites, Features.Rows, Proneness))
    Result[Where.Index] = {Prone, &Predictor.severity().leafOf(Row)};
  return Result;
}

static void addChainCosts(const Dataflow &Flow, ArrayRef<Eligibility> Eligible,
                          unsigned Index, std::vector<Candidate> &Candidates) {
  const Dataflow::Node &N = Flow.Nodes[Index];
  Candidate &C = Candidates[Index];
  const double Words = divideCeil(N.resultBits(), 32);
  C.CheckCost = Words * N.Executions;
  C.CopyCost = N.IsConstant ? 0 : C.CheckCost;
  // A user that can have no twin always needs the check, where it is cheaper.
  double Forced = 0;
  for (const Dataflow::Edge &User : N.Users) {
    if (Eligible[User.Node].Obstacle.empty() && User.Role != ptx::Role::Handle)
      C.Users.push_back(User.Node);
    else
      Forced =
          std::max(Forced, std::min(C.CheckCost,
                                    Words * Flow.Nodes[User.Node].Executions));
  }
  C.Cost += Forced;
  C.CheckCost -= Forced;
  if (N.isPhi())
    for (const Dataflow::Edge &Input : N.Inputs)
      Candidates[Input.Node].Carried.push_back(Index);
  else if (const auto Carrier = carrierOf(Flow, N); Carrier && C.Eligible)
    Candidates[*Carrier].Carried.push_back(Index);
}

/// With their costs, and no benefits yet.
static std::vector<Candidate> candidatesOf(const Dataflow &Flow,
                                           ArrayRef<Eligibility> Eligible) {
  std::vector<Candidate> Candidates(Flow.Nodes.size());
  StringMap<unsigned> LastExchange;
  for (const auto [Index, N, C] : enumerate(Flow.Nodes, Candidates)) {
    C.Eligible = Eligible[Index].Obstacle.empty();
    // A twin phi is no instruction, but it holds a register.
    C.Cost = 0.05 * N.Executions;
    if (N.Op && N.Op->Results && !N.IsConstant) {
      const double Reconciling = Eligible[Index].NeedsReconciling ? 4 : 0;
      C.Cost = (N.Op->Cost + Reconciling) * N.Executions;
    }
    addChainCosts(Flow, Eligible, Index, Candidates);
    if (staysFused(*N.I))
      C.TiedTo = N.Users.front().Node;
    // Lanes may meet at different exchanges, so all must run equally many.
    if (N.is(ptx::OpClass::Exchange) && C.Eligible) {
      unsigned &Last = LastExchange.try_emplace(N.Op->Syntax.mnemonic(), Index)
                           .first->second;
      C.TiedTo = std::exchange(Last, Index);
    }
  }
  return Candidates;
}

namespace {

class Planner {
public:
  Planner(const Dataflow &Flow, ArrayRef<Eligibility> Eligible,
          const Scores &Scored)
      : Flow(Flow), Scored(Scored), Unweighed(candidatesOf(Flow, Eligible)) {}

  /// A benefit is the SDCs expected whose error is above Tolerance.
  std::vector<Candidate> weigh(double Tolerance) const {
    std::vector<Candidate> Candidates = Unweighed;
    for (const auto [N, C] : zip(Flow.Nodes, Candidates))
      if (N.Op && N.Op->Results && !N.IsConstant)
        if (const Score S = Scored.lookup(ptx::siteOf(*N.I)->Index); S.Severity)
          C.Benefit = S.Sdcs * S.Severity->severeShare(Tolerance) * N.Op->Size *
                      N.Executions;
    return Candidates;
  }

  /// A looser tolerance must never protect more. So the sets of a ladder of
  /// tolerances are nested, outwards from the default's.
  Chosen coverSevere(double Tolerance, double Share) const {
    static constexpr double Tighter[] = {3e-3, 1e-3, 1e-4, 1e-5, 1e-6, 0},
                            Looser[] = {0.03, 0.1, 0.3, 1, 10, 100};
    double Rung = HardenOptions().Tolerance;
    Chosen Set = selectForCoverage(weigh(Rung), Share);
    const bool Tightens = Tolerance < Rung;
    for (const double Next : Tightens ? Tighter : Looser) {
      if (Tightens ? Rung <= Tolerance : Next > Tolerance)
        break;
      Rung = Next;
      std::vector<Candidate> Candidates = weigh(Rung);
      for (const auto [C, IsIn] : zip(Candidates, Set))
        (Tightens ? C.Required : C.Eligible) = IsIn;
      Set = selectForCoverage(Candidates, Share);
    }
    return Set;
  }

private:
  const Dataflow &Flow;
  const Scores &Scored;
  const std::vector<Candidate> Unweighed;
};

} // namespace

Plan plan(const Dataflow &Flow, ArrayRef<Eligibility> Eligible,
          const Scores &Scored, const TimeModel &Time,
          const HardenOptions &Options) {
  const Planner Choose(Flow, Eligible, Scored);
  const auto All = Choose.weigh(0), Severe = Choose.weigh(Options.Tolerance);
  const bool OnlySevere = Options.Protect == Policy::Severe;
  Chosen Set;
  if (Options.Protect == Policy::Full)
    Set = selectAtPrice(All, 0);
  else if (Options.Budget)
    Set = selectForCost(OnlySevere ? Severe : All, [&](double Cost) {
      return Time.ratio(Cost) <= *Options.Budget;
    });
  else if (OnlySevere)
    Set = Choose.coverSevere(
        Options.Tolerance, Options.Coverage.value_or(SevereCoverage) / Caught);
  else
    Set =
        selectForCoverage(All, Options.Coverage.value_or(SdcCoverage) / Caught);
  return {Set,
          {Caught * coverageOf(All, Set), Caught * coverageOf(Severe, Set),
           Time.ratio(costOf(All, Set))}};
}

} // namespace sdc
