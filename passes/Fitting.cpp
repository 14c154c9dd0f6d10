#include "passes/Fitting.h"

#include "passes/Session.h"
#include "passes/analysis/Dataflow.h"
#include "passes/baseline/Misfits.h"
#include "passes/checks/Handler.h"
#include "passes/cost/Strain.h"
#include "passes/schemes/Versions.h"
#include "runtime/Mailbox.h"

#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace sdc {

/// Past this, the passes that are repeated evidently take no notice.
static constexpr unsigned MostMisfits = 8;

/// Puts the blame for a refusal that names no function on the kernels that draw
/// it.
static Error blameKernels(Module &M, Session &S, Misfits &Found) {
  std::vector<StringRef> Kernels;
  for (const Function &F : M)
    if (isKernel(F) && F.hasFnAttribute(note::MostRegisters))
      Kernels.push_back(F.getName());
  SDC_TRY(Text, S.emit());
  SDC_TRY(Refused, refusedKernels(Text, Kernels, S.trials()));
  for (const StringRef Kernel : Refused)
    Found[Kernel.str()] = Found[""];
  return Error::success();
}

/// The protected functions that must give way, with the cause for each.
static Misfits culpritsOf(Module &M, Session &S, const Misfits &Found) {
  Misfits Culprits;
  const auto Blame = [&](const Function &F, const std::string &Cause) {
    if (F.hasFnAttribute(note::Protected))
      Culprits[ptx::sourceNameOf(F).str()] = Cause;
    return F.hasFnAttribute(note::Protected);
  };
  for (const auto &[Name, Cause] : Found)
    if (const Function *F = M.getFunction(Name); F && !Blame(*F, Cause))
      for (const Function *Callee : S.calls().at(F).Functions)
        Blame(*Callee, Cause);
  if (Culprits.empty())
    for (const Function &F : M)
      Blame(F, Found.begin()->second);
  return Culprits;
}

/// Rehearsed versions go first. False if none can be to blame.
static bool dropRehearsals(const Session &S, const Misfits &Found,
                           Module &Unprotected) {
  bool Dropped = false;
  for (const auto &[Kernel, Facts] : S.Rehearsals)
    for (const std::string &Name : {Facts.Name, std::string()})
      if (const auto Cause = Found.find(Name); Cause != Found.end()) {
        Unprotected.getFunction(Kernel)->addFnAttr(note::NotRehearsed,
                                                   Cause->second);
        Dropped = true;
      }
  return Dropped;
}

/// Notes in Unprotected what the next attempt is to do otherwise than M.
static Error giveWay(Module &M, Session &S, Misfits &Found,
                     Module &Unprotected) {
  if (dropRehearsals(S, Found, Unprotected))
    return Error::success();
  bool HadCopies = false;
  for (const std::string &Name : make_first_range(Found))
    if (const Function *F = M.getFunction(Name); F && isCopy(*F)) {
      Function &Original = *Unprotected.getFunction(ptx::sourceNameOf(*F));
      // What the original must give up may be enough for its copies too.
      if (Found.contains(Original.getName().str()) ||
          Original.hasFnAttribute(note::OneVersion))
        continue;
      Original.addFnAttr(note::OneVersion);
      HadCopies = true;
    }
  if (HadCopies)
    return Error::success();
  const bool Unnamed = Found.contains("");
  if (((Unnamed && !isHandlerCleared(Unprotected)) ||
       Found.contains(SDCOPT_HANDLER_SYMBOL)) &&
      simplifyHandler(Unprotected, S,
                      /*IsNamed=*/Found.contains(SDCOPT_HANDLER_SYMBOL),
                      Unnamed))
    return Error::success();
  if (Unnamed) {
    SDC_CHECK(blameKernels(M, S, Found));
    restoreHandler(Unprotected);
  }
  for (const auto &[Name, Cause] : culpritsOf(M, S, Found)) {
    Function *F = Unprotected.getFunction(Name);
    if (!F || numberOf(*F, note::Misfits) > MostMisfits)
      return fail(M.getName() + ": " + Name + ": " + Cause);
    if (!F->hasFnAttribute(note::Misfits))
      F->addFnAttr(note::MisfitCause, Cause);
    setNumber(*F, note::Misfits, numberOf(*F, note::Misfits) + 1);
  }
  // A caller that is protected less may no longer repeat its calls.
  for (Function &F : Unprotected)
    F.removeFnAttr(note::CalledTwice);
  return Error::success();
}

static void restore(Module &M, const Module &Saved) {
  const std::unique_ptr<Module> Copy = CloneModule(Saved);
  M.getFunctionList().clear();
  M.getFunctionList().splice(M.end(), Copy->getFunctionList());
  for (NamedMDNode &List : M.named_metadata())
    List.clearOperands();
  for (NamedMDNode &List : Copy->named_metadata())
    for (MDNode *Node : List.operands())
      M.getOrInsertNamedMetadata(List.getName())->addOperand(Node);
}

Error repeatUntilItFits(Module &M, Session &S, function_ref<Error()> Protect) {
  if (S.Options.Protect == Policy::None)
    return Protect();
  const std::unique_ptr<Module> Unprotected = CloneModule(M);
  for (;;) {
    SDC_CHECK(Protect());
    SDC_TRY(Found, findMisfits(M, S));
    if (!Found.empty())
      SDC_CHECK(giveWay(M, S, Found, *Unprotected));
    else if (!tightenBudgets(S, *Unprotected))
      return Error::success();
    S.changedFunctions();
    S.Reports.clear();
    S.Rehearsals.clear();
    restore(M, *Unprotected);
  }
}

} // namespace sdc
