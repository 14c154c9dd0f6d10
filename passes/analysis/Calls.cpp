#include "passes/analysis/Calls.h"

#include "passes/analysis/Dataflow.h"
#include "passes/interface/Notes.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using sdc::ptx::Opcode;

namespace sdc {

AnalysisKey CallsAnalysis::Key;

/// The driver's own functions, which leave the program's data alone.
static bool isSystemCall(StringRef Name) {
  return is_contained({"vprintf", "__assertfail", "malloc", "free"}, Name);
}

Function *calleeOf(const Module &M, const ptx::Operation &Op) {
  return Op.Symbol.empty() ? nullptr
                           : M.getFunction(ptx::unescapeAsm(Op.Symbol));
}

bool mayStore(const Module &M, const ptx::Operation &Call) {
  if (const Function *Callee = calleeOf(M, Call))
    return Callee->hasFnAttribute(note::Stores);
  return !isSystemCall(Call.Symbol);
}

bool mayExit(const Module &M, const ptx::Operation &Call) {
  if (const Function *Callee = calleeOf(M, Call))
    return Callee->hasFnAttribute(note::Exits);
  return !isSystemCall(Call.Symbol);
}

static Reach ownBehaviour(Function &F, ptx::Decoder &Decode) {
  Reach Own;
  Module &M = *F.getParent();
  Own.Functions.insert(&F);
  bool Indirect = false;
  for (const Instruction &I : instructions(F)) {
    const ptx::Operation *Op = Decode(&I);
    if (!Op)
      continue;
    Own.Stores |= Op->Row->is(ptx::WritesMemory) &&
                  Op->Memory != ptx::Space::Local &&
                  Op->Memory != ptx::Space::Param;
    Own.Exits |= Op->is(Opcode::Exit);
    Own.SynchronisesGrid |= Op->Register == ptx::Special::GridWorkspace;
    Own.SetsRegisterCount |= Op->is(Opcode::Setmaxnreg);
    Own.UsesWarpGroups |= Op->is(Opcode::Wgmma);
    if (Op->Class != ptx::OpClass::Call || isSystemCall(Op->Symbol))
      continue;
    if (Function *Callee = calleeOf(M, *Op)) {
      Own.Functions.insert(Callee);
      Own.Recurses |= Callee == &F;
      continue;
    }
    Own.CallsOutside = Own.Stores = Own.Exits = true;
    Indirect |= any_of(Op->Syntax.Operands, [&](ptx::Tokens Operand) {
      return Op->argumentOf(Operand.front()).has_value();
    });
  }
  if (Indirect)
    for (Function &Callee : M)
      if (!isKernel(Callee) &&
          (Callee.hasFnAttribute(ptx::AddressTakenAttribute) ||
           Callee.hasFnAttribute(ptx::VisibleAttribute))) {
        Own.Functions.insert(&Callee);
        Own.Recurses |=
            &Callee == &F && F.hasFnAttribute(ptx::AddressTakenAttribute);
      }
  return Own;
}

void noteEffects(Module &M, const CallGraph &Calls) {
  for (Function &F : M) {
    if (Calls.at(&F).Stores)
      F.addFnAttr(note::Stores);
    if (Calls.at(&F).Exits)
      F.addFnAttr(note::Exits);
  }
}

CallGraph analyseCalls(Module &M) {
  ptx::Decoder Decode;
  DenseMap<const Function *, Reach> Own, Whole;
  for (Function &F : M)
    Own[&F] = ownBehaviour(F, Decode);
  for (Function &F : M) {
    Reach &All = Whole[&F];
    All.Functions.insert(&F);
    for (size_t I = 0; I < All.Functions.size(); ++I) {
      const Reach &Part = Own[All.Functions[I]];
      All.Functions.insert_range(Part.Functions);
      All.CallsOutside |= Part.CallsOutside;
      All.Stores |= Part.Stores;
      All.Exits |= Part.Exits;
      All.SynchronisesGrid |= Part.SynchronisesGrid;
      All.SetsRegisterCount |= Part.SetsRegisterCount;
      All.UsesWarpGroups |= Part.UsesWarpGroups;
      All.Recurses |= I ? Part.Functions.contains(&F) : Part.Recurses;
    }
  }
  return Whole;
}

} // namespace sdc
