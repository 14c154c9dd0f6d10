#include "passes/Plan.h"

#include "passes/Rounding.h"

using namespace llvm;

namespace sdc {

/// The predicted coverage that each policy reaches in each function: of all
/// SDCs, and of those that are severe at the default tolerance.
static constexpr double SdcCoverage = 0.93, SevereCoverage = 0.85;

Expected<Scores> score(const FunctionFeatures &Features, const Model &Predictor,
                       double Tolerance) {
  SDC_TRY(Proneness, Predictor.proneness(Features.Rows));
  const SeverityTree &Tree = Predictor.severity();
  Scores Result;
  for (const auto [Where, Row, Prone] :
       zip(Features.Sites, Features.Rows, Proneness))
    Result[Where.Index] = {
        Prone, Prone * Tree.severeShare(Row, Tolerance),
        Prone * Tree.severeShare(Row, HardenOptions().Tolerance)};
  return Result;
}

static void addChainCosts(const Dataflow &Flow, ArrayRef<Eligibility> Eligible,
                          unsigned Index, std::vector<Candidate> &Candidates) {
  const Dataflow::Node &N = Flow.Nodes[Index];
  Candidate &C = Candidates[Index];
  const double Words = divideCeil(N.resultBits(), 32);
  C.CheckCost = Words * N.executions();
  C.CopyCost = N.IsConstant ? 0 : C.CheckCost;
  // A user that can have no twin always needs the check, where it is cheaper.
  double Forced = 0;
  for (const Dataflow::Edge &User : N.Users) {
    if (Eligible[User.Node].Obstacle.empty() && User.Role != ptx::Role::Handle)
      C.Users.push_back(User.Node);
    else
      Forced = std::max(
          Forced,
          std::min(C.CheckCost, Words * Flow.Nodes[User.Node].executions()));
  }
  C.Cost += Forced;
  C.CheckCost -= Forced;
  if (N.isPhi())
    for (const Dataflow::Edge &Input : N.Inputs)
      Candidates[Input.Node].Carried.push_back(Index);
  else if (const auto Carrier = carrierOf(Flow, N); Carrier && C.Eligible)
    Candidates[*Carrier].Carried.push_back(Index);
}

static std::vector<Candidate> candidatesOf(const Dataflow &Flow,
                                           ArrayRef<Eligibility> Eligible,
                                           const Scores &Scored,
                                           double Score::*Worth) {
  std::vector<Candidate> Candidates(Flow.Nodes.size());
  StringMap<unsigned> LastExchange;
  for (const auto [Index, N, C] : enumerate(Flow.Nodes, Candidates)) {
    C.Eligible = Eligible[Index].Obstacle.empty();
    // A twin phi is no instruction, but it holds a register.
    C.Cost = 0.05 * N.executions();
    if (N.Op && N.Op->Results && !N.IsConstant) {
      const double Reconciling = Eligible[Index].NeedsReconciling ? 4 : 0;
      C.Cost = (N.Op->Cost + Reconciling) * N.executions();
      C.Benefit = Scored.lookup(ptx::siteOf(*N.I)->Index).*Worth * N.Op->Size *
                  N.executions();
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

Chosen plan(const Dataflow &Flow, ArrayRef<Eligibility> Eligible,
            const Scores &Scored, const HardenOptions &Options) {
  const auto Weigh = [&](double Score::*Which) {
    return candidatesOf(Flow, Eligible, Scored, Which);
  };
  if (Options.Protect == Policy::Full)
    return selectAtPrice(Weigh(&Score::Sdcs), 0);
  const bool Severe = Options.Protect == Policy::Severe;
  const auto Candidates = Weigh(Severe ? &Score::Severe : &Score::Sdcs);
  if (Options.Coverage || !Severe)
    return selectAtPrice(
        Candidates,
        priceForCoverage(Candidates, Options.Coverage.value_or(SdcCoverage)));
  // The price does not depend on the tolerance, so that a looser tolerance
  // never protects more.
  return selectAtPrice(
      Candidates,
      priceForCoverage(Weigh(&Score::UsuallySevere), SevereCoverage));
}

} // namespace sdc
