#include "passes/schemes/twin/Uncapped.h"

#include "passes/Session.h"
#include "passes/analysis/Dataflow.h"
#include "passes/schemes/Versions.h"

using namespace llvm;

namespace sdc {

Error addUncappedVersions(Module &M, Session &S) {
  SmallVector<Function *> Kernels;
  for (Function &F : M)
    if (F.hasFnAttribute(note::CappedByUs) &&
        M.getFunction(versionName(F.getName(), Version::Plain)) &&
        none_of(S.calls().at(&F).Functions, [&](const Function *Reached) {
          return S.calls().at(Reached).Recurses;
        }))
      Kernels.push_back(&F);
  if (Kernels.empty() || S.plain().Results.empty())
    return Error::success();

  SDC_TRY(Text, S.emit());
  SDC_TRY(Runs, S.trials().of(Text));
  erase_if(Kernels, [&, Runs = Runs](const Function *F) {
    return all_of(zip(Runs, S.plain().Results), [&](const auto &Both) {
      const auto &[Now, Then] = Both;
      return Now.StackBytes.lookup(F->getName()) <=
             Then.StackBytes.lookup(F->getName());
    });
  });
  if (Kernels.empty())
    return Error::success();
  for (Function *Copy :
       addVersions(functionsToCopy(Kernels, M, S), Version::Uncapped))
    if (isKernel(*Copy))
      for (const StringRef Limit :
           {note::MostRegisters, ptx::RegistersAttribute,
            ptx::LocalRegistersAttribute})
        Copy->removeFnAttr(Limit);
  S.addedFunctions();
  return Error::success();
}

} // namespace sdc
