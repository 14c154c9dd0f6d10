#include "passes/Accounting.h"

#include "llvm/Demangle/Demangle.h"

#include <cmath>

using namespace llvm;

namespace sdc {

FunctionReport blankReport(const ptx::Module &Source, const ptx::Function &F,
                           const HardenOptions &Options,
                           const BuildContext &Build) {
  FunctionReport Report{F.Name.str(),
                        demangle(F.Name),
                        Build.SourceName,
                        Source.Target.str(),
                        nameOf(Options.Protect).str(),
                        F.IsKernel};
  for (const ptx::Statement &S : F.Body) {
    if (S.Kind != ptx::Statement::Instruction)
      continue;
    ++Report.Instructions;
    const auto I = cantFail(ptx::parseInstruction(S.Words, Source.File));
    if (ptx::opcodeOf(I).Class == ptx::OpClass::Unknown)
      Report.UnknownOpcodes.insert(I.Name.str());
  }
  return Report;
}

/// Empty for one that is protected.
static StringRef reasonFor(const Eligibility &Its, bool Selected) {
  if (Selected)
    return "";
  return Its.Obstacle.empty() ? "not worth its cost" : Its.Obstacle;
}

void account(const Dataflow &Flow, ArrayRef<Eligibility> Eligible,
             const Chosen &Selected, FunctionReport &Report) {
  DenseMap<unsigned, StringRef> Reasons;
  for (const auto [Index, N] : enumerate(Flow.Nodes))
    if (N.Op)
      Reasons[ptx::siteOf(*N.I)->Index] =
          reasonFor(Eligible[Index], Selected[Index]);
  unsigned Rest = Report.Instructions - Reasons.size();
  for (const auto &[Reason, Count] : Report.LeftOut)
    Rest -= Count;
  if (Rest)
    Report.LeftOut["branch or dead code"] = Rest;
  for (const auto &[Index, Reason] : Reasons)
    ++(Reason.empty() ? Report.Protected : Report.LeftOut[Reason.str()]);
}

void accountForSecondCall(FunctionReport &Report) {
  Report.Protected = Report.Instructions;
  Report.Predicted = {.Coverage = Caught, .SevereCoverage = Caught, .Time = 2};
}

std::vector<Decision> explain(const Dataflow &Flow,
                              ArrayRef<Eligibility> Eligible,
                              const Chosen &Selected, const Scores &Scored,
                              ArrayRef<ptx::Origin> Origins, double Tolerance) {
  const auto Rounded = [](double X) { return std::round(X * 1e4) / 1e4; };
  std::map<unsigned, Decision> BySite;
  for (const auto [Index, N] : enumerate(Flow.Nodes)) {
    if (!N.Op || !N.Op->Results)
      continue;
    const ptx::Site Where = *ptx::siteOf(*N.I);
    const Score Its = Scored.lookup(Where.Index);
    const ptx::SourceLine &From = Origins[Where.Index].Inner;
    BySite[Where.Index] = {
        Where.Index,
        Where.Line,
        N.Op->Syntax.mnemonic(),
        From.File.str(),
        From.Line,
        Rounded(N.Executions),
        Rounded(Its.Sdcs),
        Its.Severity ? Rounded(Its.Severity->severeShare(Tolerance)) : 0,
        Its.Severity ? Its.Severity->Branch : "",
        Selected[Index],
        reasonFor(Eligible[Index], Selected[Index]).str()};
  }
  const auto Decisions = make_second_range(BySite);
  return {Decisions.begin(), Decisions.end()};
}

} // namespace sdc
