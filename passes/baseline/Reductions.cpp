#include "passes/baseline/Reductions.h"

#include "passes/Session.h"
#include "ptx/InstructionBuilder.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;
using sdc::ptx::Modifier;

namespace sdc {

static void pinReductions(Function &F, const ptx::MachineCode &Plain) {
  ptx::Decoder Decode;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    const ptx::Operation *Op = Decode(&I);
    if (!Op || !Op->is(ptx::Opcode::Atom) || !I.use_empty() ||
        Op->Syntax.Guard || !Plain.lookup(ptx::siteOf(I)->Index).Reduces ||
        Op->hasAny({Modifier::Exch, Modifier::Cas, Modifier::Acquire,
                    Modifier::AcqRel}))
      continue;
    IRBuilder<> B(&I);
    auto &Call = cast<CallInst>(I);
    ptx::replaceInstruction(Call, *ptx::InstructionBuilder(Call, *Op)
                                       .setOpcode(ptx::Opcode::Red)
                                       .dropResults()
                                       .create(B));
  }
}

Error pinReductions(Module &M, Session &S) {
  for (Function &F : M)
    if (const ptx::MachineCode &Code = S.plain().codeOf(F);
        F.hasFnAttribute(note::Scheme) &&
        any_of(Code, [](const auto &Site) { return Site.second.Reduces; })) {
      pinReductions(F, Code);
      S.changed(F);
    }
  return Error::success();
}

} // namespace sdc
