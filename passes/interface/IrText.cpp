#include "passes/interface/IrText.h"

#include "passes/Session.h"
#include "ptx/Lifter.h"

#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace sdc {

Expected<std::string> liftToText(StringRef Ptx, StringRef File) {
  SDC_TRY(Source, ptx::parse(Ptx, File));
  LLVMContext Context;
  SDC_TRY(Lifted, ptx::lift(Source, Context));
  noteEffects(*Lifted, analyseCalls(*Lifted));
  std::string Text;
  raw_string_ostream Out(Text);
  Lifted->print(Out, nullptr, /*ShouldPreserveUseListOrder=*/true);
  return Text;
}

Expected<std::string> emitFromText(StringRef Ir, StringRef File) {
  LLVMContext Context;
  SMDiagnostic Problem;
  const std::unique_ptr<Module> Lifted = parseIR({Ir, File}, Problem, Context);
  if (!Lifted)
    return failAt(File, std::max(Problem.getLineNo(), 1), Problem.getMessage());
  SDC_TRY(Source, parseSourceOf(*Lifted));
  for (const Function &F : *Lifted)
    if (!Source.Symbols.contains(ptx::sourceNameOf(F)))
      return fail(File + ": " + F.getName() +
                  " is not in the PTX that was lifted");
  return ptx::emit(Source, *Lifted);
}

} // namespace sdc
