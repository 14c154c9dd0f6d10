#include "passes/Exchanges.h"

#include "passes/Eligibility.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace sdc {

void keepExchangesInStep(Module &M,
                         const DenseMap<const Function *, Reach> &Reaches,
                         bool Relocatable) {
  // Lanes meet only at instructions with the same modifiers.
  DenseMap<const Function *, StringMap<SmallVector<Instruction *>>> Exchanges;
  ptx::Decoder Decode;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (const ptx::Operation *Op = Decode(&I);
          Op && Op->Class == ptx::OpClass::Exchange &&
          !Op->Syntax.has(".aligned"))
        Exchanges[&F][Op->Syntax.mnemonic()].push_back(&I);

  for (const Function &Root : M) {
    const Reach &Whole = Reaches.at(&Root);
    const bool Open =
        Relocatable && (Whole.CallsOutside ||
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
}

} // namespace sdc
