#include "passes/schemes/rehearsal/RehearsalScheme.h"

#include "passes/Session.h"
#include "passes/schemes/Versions.h"
#include "passes/schemes/rehearsal/Comparing.h"
#include "passes/schemes/rehearsal/Staging.h"
#include "runtime/Score.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace sdc {

std::string RehearsalScheme::obstacle(Function &F, Session &S) const {
  return isKernel(F) ? writeScript(F, S).Obstacle : "it is not a kernel";
}

Expected<Proposal> RehearsalScheme::plan(Function &F, Session &S,
                                         double) const {
  const unsigned All = S.sourceOf(F).instructionCount();
  return Proposal{{1, 1, 2}, All};
}

void RehearsalScheme::apply(Function &F, Session &S, Handler &Runtime,
                            const std::string &Place) const {
  const Script Plot = writeScript(F, S);
  using namespace sdcopt_runtime_v2;
  const bool KeepsInputs = Plot.Reread.empty();
  RehearsalFacts &Facts = S.Rehearsals[ptx::sourceNameOf(F).str()] = {
      F.getName().str(), "", Plot.Parameters,
      (KeepsInputs ? Votes : MayReadOwn) |
          (KeepsInputs && !Plot.Accumulates ? Repairs : 0) |
          (Plot.FixedAddresses ? FixedAddresses : 0),
      Plot.Pointers};
  // The host has one architecture's facts. It finds this variable only in the
  // machine code of those that have the same.
  Facts.Variable = Runtime.addName(
      Place, utohexstr(xxh3_64bits(Facts.Name + " " + itostr(Facts.Flags) +
                                   Facts.spellPointers())));
  stage(F, Plot, S);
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
