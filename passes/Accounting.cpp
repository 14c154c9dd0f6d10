#include "passes/Accounting.h"

#include "passes/Session.h"
#include "passes/schemes/Versions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace sdc {

static void describe(const Function &F, const Session &S,
                     FunctionReport &Report) {
  const ptx::Function &Written = S.sourceOf(F);
  Report.Name = F.getName();
  Report.Demangled = demangle(F.getName());
  Report.Source = S.Build.SourceName;
  Report.Target = S.source().Target;
  Report.Policy = nameOf(S.Options.Protect);
  Report.IsKernel = Written.IsKernel;
  Report.Instructions = Written.instructionCount();
  for (const ptx::Statement &Line : Written.Body)
    if (Line.Kind == ptx::Statement::Instruction)
      if (const auto I =
              cantFail(ptx::parseInstruction(Line.Words, S.source().File));
          ptx::opcodeOf(I).Id == ptx::Opcode::Unknown)
        Report.UnknownOpcodes.insert(I.Name.str());
  if (F.hasFnAttribute(note::LeftOut))
    Report.LeftOut = {{textOf(F, note::LeftOut).str(), Report.Instructions}};
  for (const Version Kind : FurtherVersions)
    if (Written.IsKernel &&
        F.getParent()->getFunction(versionName(F.getName(), Kind)))
      Report.Versions.push_back(nameOf(Kind).str());
  Report.NotRehearsed = textOf(F, note::NotRehearsed);
  Report.PlainRegisters = S.plain().registersOf(Written.Name);
  Report.RegisterLimit = std::max(numberOf(F, ptx::RegistersAttribute),
                                  numberOf(F, ptx::LocalRegistersAttribute));
}

Error account(Module &M, Session &S) {
  std::vector<std::string> Shortfalls;
  for (const Function &F : M) {
    if (isCopy(F))
      continue;
    FunctionReport &Report = S.Reports[F.getName().str()];
    describe(F, S, Report);
    for (const auto &[Kind, Text] : warningsOf(F)) {
      if (Kind == Warning::Rounding &&
          F.hasFnAttribute(ptx::KeepsTextAttribute))
        continue;
      Report.Warnings.push_back(Text);
      (Kind == Warning::Shortfall && S.Options.Strict ? Shortfalls : S.Warnings)
          .push_back(Report.Source + ": " + Report.Demangled + ": " + Text);
    }
  }
  return Shortfalls.empty() ? Error::success() : fail(join(Shortfalls, "\n"));
}

} // namespace sdc
