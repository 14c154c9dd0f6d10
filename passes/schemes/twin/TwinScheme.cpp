#include "passes/schemes/twin/TwinScheme.h"

#include "passes/Session.h"
#include "passes/schemes/twin/Duplication.h"
#include "passes/schemes/twin/PureCalls.h"
#include "passes/schemes/twin/Quotients.h"
#include "passes/schemes/twin/TwinPlan.h"

#include "llvm/Support/Path.h"

#include <cmath>

using namespace llvm;

namespace sdc {

static std::vector<Eligibility> eligibilityOf(Function &F, Session &S) {
  return eligibilityOf(
      F, S.analyses(),
      {S.Options.AnyLoadMayRace,
       F.hasFnAttribute(note::NoCalls) && S.plain().relocatable()});
}

/// Empty for one that is protected.
static StringRef reasonFor(const Eligibility &Verdict, bool Selected) {
  if (Selected)
    return "";
  return Verdict.Obstacle.empty() ? "not worth its cost" : Verdict.Obstacle;
}

/// One for each instruction that writes a register, in the PTX's order.
static std::vector<Decision>
explain(const Dataflow &Flow, ArrayRef<Eligibility> Eligible,
        const Subset &Selected, const Scores &Scored,
        ArrayRef<ptx::Origin> Origins, double Tolerance) {
  const auto Rounded = [](double X) { return std::round(X * 1e4) / 1e4; };
  std::map<unsigned, Decision> BySite;
  for (const auto [Index, N] : enumerate(Flow.Nodes)) {
    if (!N.Op || !N.Op->Results)
      continue;
    const ptx::Site Where = *ptx::siteOf(*N.I);
    const Score Said = Scored.lookup(Where.Index);
    const ptx::SourceLine &From = Origins[Where.Index].Inner;
    BySite[Where.Index] = {
        Where.Index,
        Where.Line,
        N.Op->Syntax.mnemonic(),
        From.File.str(),
        From.Line,
        Rounded(N.Executions),
        Rounded(Said.Sdcs),
        Said.Severity ? Rounded(Said.Severity->severeShare(Tolerance)) : 0,
        Said.Severity ? Said.Severity->Branch : "",
        Selected[Index],
        reasonFor(Eligible[Index], Selected[Index]).str()};
  }
  const auto Decisions = make_second_range(BySite);
  return {Decisions.begin(), Decisions.end()};
}

/// Some twins ask less than a second run of their instruction would.
static void discountTwins(const Dataflow &Flow, const ptx::Rates &Speed,
                          MutableArrayRef<Workload> Loads) {
  for (const auto [N, Load] : zip(Flow.Nodes, Loads)) {
    if (const unsigned Slots = verifyingSlots(N))
      Load.Twin[Issue] = Slots * Speed.IssueSlot * N.Executions;
    if (N.is(ptx::OpClass::Load) && N.Op->Memory == ptx::Space::Param &&
        !Flow.HasLoop)
      Load.Twin[Fetches] = 0;
  }
}

/// With the work of each callee that is called twice, on the node of its call.
static std::vector<Workload> workloadsWithCalls(Function &F, Session &S,
                                                unsigned Depth = 0) {
  constexpr unsigned Deepest = 3;
  const Dataflow &Flow = S.get<DataflowAnalysis>(F);
  auto Loads = workloadsOf(Flow, S.get<MemoryAnalysis>(F), S.plain().codeOf(F),
                           S.plain().gpu().Speed);
  discountTwins(Flow, S.plain().gpu().Speed, Loads);
  for (const auto [Index, N, Load] : enumerate(Flow.Nodes, Loads))
    if (Depth < Deepest && repeatedCallAt(Flow, Index))
      for (const Workload &Inner :
           workloadsWithCalls(*calleeOf(*F.getParent(), *N.Op), S, Depth + 1))
        for (const auto [Own, More] : zip(Load.Own, Inner.Own))
          Own += More * N.Executions;
  return Loads;
}

/// What the second runs of repeated calls add; or, with All, that of F itself.
static Cycles repeatedCycles(const Dataflow &Flow, ArrayRef<Workload> Loads,
                             bool All) {
  Cycles Sum{};
  for (const auto [Index, Load] : enumerate(Loads))
    if (All || repeatedCallAt(Flow, Index))
      for (const auto [Total, Own] : zip(Sum, Load.Own))
        Total += Own;
  return Sum;
}

Expected<Proposal> TwinScheme::plan(Function &F, Session &S,
                                    double Effort) const {
  SDC_TRY(Scored, scoresOf(F, S, usesModel(S.Options.Protect) || Effort < 1));
  const Dataflow &Flow = S.get<DataflowAnalysis>(F);
  const std::vector<Workload> Loads = workloadsWithCalls(F, S);
  const TimeModel Time(Flow, S.get<MemoryAnalysis>(F), Loads,
                       S.plain().gpu().Speed);
  const unsigned Instructions = S.sourceOf(F).instructionCount();
  if (F.hasFnAttribute(note::CalledTwice))
    return Proposal{
        {Caught, Caught, Time.ratio(repeatedCycles(Flow, Loads, true))},
        Instructions};

  const auto Eligible = eligibilityOf(F, S);
  HardenOptions Options = S.Options;
  if (const unsigned Percent = numberOf(F, note::Allowance);
      Percent && Options.Budget)
    Options.Budget = 1 + (*Options.Budget - 1) * Percent / 100;
  const TwinPlan Planned =
      planTwins(Flow, Eligible, Scored, Loads, Time,
                repeatedCycles(Flow, Loads, false), Options, Effort);
  Proposal Result{Planned.Expected};
  DenseMap<unsigned, StringRef> Reasons;
  for (const auto [N, Verdict, Selected] :
       zip(Flow.Nodes, Eligible, Planned.Selected)) {
    if (Selected)
      requestTwin(*N.I);
    if (N.Op)
      Reasons[ptx::siteOf(*N.I)->Index] = reasonFor(Verdict, Selected);
  }
  for (const StringRef Reason : make_second_range(Reasons))
    ++(Reason.empty() ? Result.Protected : Result.LeftOut[Reason.str()]);
  const unsigned Absorbed = numberOf(F, note::Absorbed);
  if (Absorbed)
    Result.LeftOut["part of an fma"] = Absorbed;
  if (Instructions > Reasons.size() + Absorbed)
    Result.LeftOut["branch or dead code"] =
        Instructions - Reasons.size() - Absorbed;
  if (!S.Options.ReportPath.empty())
    Result.Decisions = explain(Flow, Eligible, Planned.Selected, Scored,
                               S.originsOf(F), S.Options.Tolerance);
  return Result;
}

void TwinScheme::apply(Function &F, Session &S, Handler &Runtime,
                       const std::string &Place) const {
  // The handler names only the source file, so other files' lines are left out.
  std::vector<unsigned> Lines;
  for (const ptx::Origin &From : S.originsOf(F))
    Lines.push_back(sys::path::filename(From.Outer.File) ==
                            sys::path::filename(S.Build.SourceName)
                        ? From.Outer.Line
                        : 0);
  duplicate(
      F, S.analyses(), eligibilityOf(F, S), Runtime,
      {Place, S.Options.CheckBeforeStores, std::move(Lines),
       S.Options.NaiveCopies, S.Options.Protect == Policy::Full,
       S.Options.Protect != Policy::Full && !S.Options.CheckBeforeStores});
}

} // namespace sdc
