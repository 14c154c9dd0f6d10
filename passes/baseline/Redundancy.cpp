#include "passes/baseline/Redundancy.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"

#include <unordered_map>

using namespace llvm;
using sdc::ptx::Opcode;

namespace sdc {

bool passesOn(const ptx::Operation *Op) {
  return Op && (Op->is(Opcode::Mov) || (Op->is(Opcode::Neg) && Op->IsFloat));
}

static bool isRemovable(const Instruction &I, const ptx::Operation *Op) {
  return isa<PHINode, ExtractValueInst>(I) ||
         (Op && Op->NotRepeatable.empty() && ptx::isSelfContained(Op->Class));
}

static DenseSet<const Instruction *> findLive(const Function &F,
                                              ptx::Decoder &Decode) {
  DenseSet<const Instruction *> Live;
  SmallVector<const Instruction *> Pending;
  for (const Instruction &I : instructions(F))
    if (!isRemovable(I, Decode(&I)))
      Pending.push_back(&I);
  while (!Pending.empty())
    if (const Instruction *I = Pending.pop_back_val(); Live.insert(I).second)
      for (const Value *V : I->operands())
        if (const auto *Needed = dyn_cast<Instruction>(V))
          Pending.push_back(Needed);
  return Live;
}

namespace {

/// Gives equal numbers to values that may be equal.
class ValueNumbers {
public:
  /// Instructions come after those that they read, except around a loop.
  size_t add(const Instruction &I, const ptx::Operation *Op) {
    Effects += Op && !Op->NotRepeatable.empty();
    const size_t Number = compute(I, Op);
    Numbers[&I] = Number;
    return Number;
  }

private:
  size_t numberOf(const Value *V) const {
    return Numbers.lookup_or(V, hash_value(V));
  }

  size_t compute(const Instruction &I, const ptx::Operation *Op) const {
    if (const auto *Part = dyn_cast<ExtractValueInst>(&I))
      return hash_combine(numberOf(Part->getOperand(0)), Part->getIndices());
    if (!Op || !Op->NotRepeatable.empty())
      return hash_value(&I);
    const auto &Call = cast<CallInst>(I);
    SmallVector<size_t> Inputs;
    for (const ptx::Tokens Operand : Op->Syntax.Operands)
      for (const ptx::Token &Word : Operand)
        if (const auto Argument = Op->argumentOf(Word))
          Inputs.push_back(numberOf(Call.getArgOperand(*Argument)));
        else if (!Word.Text.starts_with("$"))
          Inputs.push_back(hash_value(Word.Text));
    if (passesOn(Op) && Inputs.size() == 1)
      return Inputs.front();
    sort(Inputs);
    const bool MayChange =
        Op->Class == ptx::OpClass::Load && !Op->has(ptx::Modifier::Nc) &&
        Op->Memory != ptx::Space::Param && Op->Memory != ptx::Space::Constant;
    return hash_combine(Op->Row->Id, Op->Bits, ArrayRef(Inputs),
                        MayChange ? Effects : 0);
  }

  DenseMap<const Value *, size_t> Numbers;
  /// Stores, barriers and the like, so far.
  unsigned Effects = 0;
};

} // namespace

Redundancy::Redundancy(const Function &F, ptx::Decoder &Decode)
    : Live(findLive(F, Decode)) {
  ValueNumbers Numbering;
  std::unordered_map<size_t, const Instruction *> First;
  for (const BasicBlock *Block : ReversePostOrderTraversal(&F))
    for (const Instruction &I : *Block) {
      const ptx::Operation *Op = Decode(&I);
      const size_t Number = Numbers[&I] = Numbering.add(I, Op);
      if (isDead(I) || passesOn(Op))
        continue;
      if (const auto [Earlier, IsNew] = First.try_emplace(Number, &I); !IsNew)
        Repeated.insert_range(ArrayRef{Earlier->second, &I});
    }
}

} // namespace sdc
