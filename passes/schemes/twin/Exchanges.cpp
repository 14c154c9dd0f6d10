#include "passes/schemes/twin/Exchanges.h"

#include "passes/Session.h"
#include "passes/schemes/twin/Eligibility.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace sdc {

Error keepExchangesInStep(Module &M, Session &S) {
  // Lanes meet only at instructions with the same modifiers.
  DenseMap<const Function *, StringMap<SmallVector<Instruction *>>> Exchanges;
  ptx::Decoder Decode;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (const ptx::Operation *Op = Decode(&I);
          Op && Op->Class == ptx::OpClass::Exchange &&
          !Op->has(ptx::Modifier::Aligned))
        Exchanges[&F][Op->Syntax.mnemonic()].push_back(&I);

  for (const Function &Root : M) {
    const Reach &Whole = S.calls().at(&Root);
    // Relocatable code may be linked to any other.
    const bool Open = S.plain().relocatable() &&
                      (Whole.CallsOutside ||
                       (!isKernel(Root) &&
                        (Root.hasFnAttribute(ptx::VisibleAttribute) ||
                         Root.hasFnAttribute(ptx::AddressTakenAttribute))));
    StringMap<unsigned> Homes;
    for (const Function *F : Whole.Functions)
      for (const StringRef Mnemonic : Exchanges[F].keys())
        ++Homes[Mnemonic];
    for (const Function *F : Whole.Functions)
      for (auto &[Mnemonic, Instances] : Exchanges[F])
        if (Open || Homes[Mnemonic] > 1)
          for (Instruction *I : std::exchange(Instances, {}))
            forbidTwin(*I, "may meet an exchange in another function");
  }
  return Error::success();
}

} // namespace sdc
