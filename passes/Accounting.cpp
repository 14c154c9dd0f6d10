#include "passes/Accounting.h"

#include "llvm/Demangle/Demangle.h"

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

void account(const Dataflow &Flow, ArrayRef<Eligibility> Eligible,
             const Chosen &Selected, FunctionReport &Report) {
  DenseMap<unsigned, StringRef> Reasons;
  for (const auto [Index, N] : enumerate(Flow.Nodes))
    if (N.Op)
      Reasons[ptx::siteOf(*N.I)->Index] = Selected[Index] ? ""
                                          : Eligible[Index].Obstacle.empty()
                                              ? "not worth its cost"
                                              : Eligible[Index].Obstacle;
  unsigned Rest = Report.Instructions - Reasons.size();
  for (const auto &[Reason, Count] : Report.LeftOut)
    Rest -= Count;
  if (Rest)
    Report.LeftOut["branch or dead code"] = Rest;
  for (const auto &[Index, Reason] : Reasons)
    ++(Reason.empty() ? Report.Protected : Report.LeftOut[Reason.str()]);
}

} // namespace sdc
