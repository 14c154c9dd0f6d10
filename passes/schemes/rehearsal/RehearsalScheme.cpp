#include "passes/schemes/rehearsal/RehearsalScheme.h"

#include "passes/Session.h"
#include "passes/schemes/Versions.h"
#include "passes/schemes/rehearsal/Comparing.h"
#include "passes/schemes/rehearsal/Staging.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace sdc {

std::string RehearsalScheme::obstacle(Function &F, Session &S) const {
  return isKernel(F) ? writeScript(F, S).Obstacle : "it is not a kernel";
}

Expected<Proposal> RehearsalScheme::plan(Function &F, Session &S,
                                         double) const {
  // A fault in a folded read only makes its block inconclusive.
  const unsigned All = S.sourceOf(F).instructionCount(),
                 Folded = writeScript(F, S).Folded.size();
  const double Coverage = 1 - static_cast<double>(Folded) / All;
  return Proposal{{Coverage, Coverage, 2},
                  All - Folded,
                  {{"read of memory that the kernel may write", Folded}}};
}

void RehearsalScheme::apply(Function &F, Session &S, Handler &Runtime,
                            const std::string &Place) const {
  const Script Plot = writeScript(F, S);
  S.Rehearsals[ptx::sourceNameOf(F).str()] = {
      F.getName().str(), Plot.Parameters, Plot.Folded.empty(), Plot.Pointers};
  stage(F, Plot, S, Runtime.addName(Place));
  addComparingKernel(Runtime);
}

Error addRehearsedVersions(Module &M, Session &S) {
  if (!S.Options.Rehearses)
    return Error::success();
  const RehearsalScheme Way;
  SmallVector<Function *> Wanted;
  for (Function &F : M) {
    if (!isKernel(F) || !F.hasFnAttribute(note::Scheme) ||
        F.hasFnAttribute(note::NotRehearsed))
      continue;
    // The plain version has callees of its own, and so will this one.
    Function *Plain = M.getFunction(versionName(F.getName(), Version::Plain));
    if (const std::string Why =
            Plain ? Way.obstacle(*Plain, S) : "it has only one version";
        !Why.empty())
      F.addFnAttr(note::NotRehearsed, Why);
    else
      Wanted.push_back(Plain);
  }
  for (Function *Copy : addVersions(Wanted, Version::Rehearsed)) {
    Copy->removeFnAttr(note::Pinned);
    Copy->addFnAttr(note::Scheme, Way.name());
  }
  S.addedFunctions();
  return Error::success();
}

} // namespace sdc
