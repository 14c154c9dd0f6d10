#include "passes/Survey.h"

#include "passes/Session.h"
#include "passes/analysis/Waiting.h"
#include "passes/baseline/Approximations.h"
#include "passes/baseline/Occupancy.h"
#include "passes/interface/Mark.h"
#include "passes/schemes/Scheme.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace sdc {

Error chooseFunctions(Module &M, Session &S) {
  const HardenOptions &Options = S.Options;
  const StringSet<> Exempt = exemptFunctions(S.source());
  const Regex Include(Options.Include), Exclude(Options.Exclude);
  DenseSet<const Function *> Called, Wanted;
  for (const Function &Kernel : make_filter_range(M, isKernel)) {
    const std::string Name = demangle(Kernel.getName());
    Called.insert_range(S.calls().at(&Kernel).Functions);
    if (!Exempt.contains(Kernel.getName()) &&
        (Options.Include.empty() || Include.match(Name)) &&
        (Options.Exclude.empty() || !Exclude.match(Name)))
      Wanted.insert_range(S.calls().at(&Kernel).Functions);
  }
  for (Function &F : M)
    if (Options.Protect == Policy::None)
      F.addFnAttr(note::LeftOut, NoPolicyReason);
    else if (Exempt.contains(F.getName()))
      F.addFnAttr(note::LeftOut, ExemptReason);
    else if (Called.contains(&F) && !Wanted.contains(&F))
      F.addFnAttr(note::LeftOut, ExcludedReason);
    else
      F.addFnAttr(note::Scheme, schemes().front()->name());
  return Error::success();
}

Error noteBehaviour(Module &M, Session &S) {
  if (S.Options.Protect == Policy::None)
    return Error::success();
  const CallGraph &Calls = S.calls();
  noteEffects(M, Calls);
  findConstantArguments(M, S.analyses());
  for (Function &F : M) {
    const Reach &Whole = Calls.at(&F);
    if (Whole.UsesWarpGroups || Whole.SetsRegisterCount)
      for (Function *Reached : Whole.Functions)
        Reached->addFnAttr(note::NoCalls);
    if (!isKernel(F))
      continue;
    if (mayWaitForBlocks(Whole, S.plain().relocatable(), S.analyses()))
      F.addFnAttr(note::WaitsForBlocks);
    if (any_of(Whole.Functions, [&](Function *Reached) {
          return Calls.at(Reached).Recurses ||
                 loopsOnItsOwn(*Reached, S.analyses());
        }))
      F.addFnAttr(note::WantsRegisters);
  }
  return Error::success();
}

} // namespace sdc
