// A pass of your own, between sdcopt's. This one takes back the twins that were
// planned for loads, to see what they cost. docs/architecture.md runs it.
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

namespace {

struct SpareLoads : PassInfoMixin<SpareLoads> {
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    for (Instruction &I : instructions(F))
      if (const auto *Call = dyn_cast<CallInst>(&I))
        if (cast<InlineAsm>(Call->getCalledOperand())
                ->getAsmString()
                .starts_with("ld.global"))
          I.setMetadata("sdc.twin", nullptr);
    return PreservedAnalyses::none();
  }
};

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "spare-loads", "1",
          [](PassBuilder &Builder) {
            Builder.registerPipelineParsingCallback(
                [](StringRef Name, FunctionPassManager &Passes,
                   ArrayRef<PassBuilder::PipelineElement>) {
                  if (Name == "spare-loads")
                    Passes.addPass(SpareLoads());
                  return Name == "spare-loads";
                });
          }};
}
