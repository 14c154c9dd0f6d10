#include "passes/baseline/Fusions.h"

#include "passes/baseline/Redundancy.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using sdc::ptx::Modifier;
using sdc::ptx::Opcode;

namespace sdc {

bool isUnrounded(const ptx::Operation *Op) {
  return Op && Op->IsFloat && !Op->has(Modifier::F32x2) &&
         (Op->is(Opcode::Add) || Op->is(Opcode::Sub) || Op->is(Opcode::Mul)) &&
         !Op->hasAny({Modifier::Rn, Modifier::Rz, Modifier::Rm, Modifier::Rp});
}

static bool mixesPrecisions(const ptx::Operation &Op) {
  return Op.has(Modifier::F32) && Op.hasAny({Modifier::F16, Modifier::Bf16});
}

static bool isSum(const ptx::Operation *Op) {
  return isUnrounded(Op) && !mixesPrecisions(*Op) && !Op->is(Opcode::Mul) &&
         Op->Results == 1 && Op->Syntax.Operands.size() == 3 &&
         Op->NotRepeatable.empty();
}

/// ptxas packs pairs of halves into one machine instruction, which has no line.
/// So the plain build says little about them.
static bool isHalfProduct(const ptx::Operation *Op) {
  return isUnrounded(Op) && Op->is(Opcode::Mul) && Op->Bits == 16;
}

ptx::Operand operandOf(ptx::Decoder &Decode, const CallInst &Call,
                       unsigned Position) {
  return ptx::operandOf(Call, *Decode(&Call), Position);
}

namespace {

class FusionFinder {
public:
  FusionFinder(Function &F, const ptx::MachineCode *Plain, ptx::Decoder &Decode)
      : F(F), Plain(Plain), Decode(Decode) {}

  Fusions run() {
    SmallVector<const Instruction *> HalfProducts;
    for (Instruction &I : instructions(F)) {
      if (isHalfProduct(Decode(&I)))
        HalfProducts.push_back(&I);
      if (isSum(Decode(&I)))
        if (const auto Found = fusedProduct(cast<CallInst>(I)))
          Result.Pairs.emplace_back(cast<CallInst>(&I), *Found);
    }
    if (!HalfProducts.empty())
      findSumsAcrossRounds(HalfProducts);
    return Result;
  }

private:
  const Redundancy &redundancy() {
    return Redundant ? *Redundant : Redundant.emplace(F, Decode);
  }

  std::optional<Product> productIn(const CallInst &Sum, unsigned Term) {
    bool Negated = false;
    for (Value *V = operandOf(Decode, Sum, Term).Register; V;) {
      const ptx::Operation *Op = Decode(V);
      if (!Op || Op->Syntax.Guard || !Op->NotRepeatable.empty() ||
          Op->Syntax.Operands.size() < 2 || V->getType() != Sum.getType())
        break;
      auto *Call = cast<CallInst>(V);
      if (passesOn(Op)) {
        Negated ^= Op->is(Opcode::Neg);
        V = operandOf(Decode, *Call, 1).Register;
        continue;
      }
      if ((isUnrounded(Op) && Op->is(Opcode::Mul) && !Op->has(Modifier::Sat) &&
           Op->Syntax.Operands.size() == 3) ||
          Op->isApproximate())
        return Product{Call, Term, Negated};
      break;
    }
    return std::nullopt;
  }

  const ptx::Translation *codeOf(const CallInst &Call) const {
    if (!Plain)
      return nullptr;
    const auto Found = Plain->find(ptx::siteOf(Call)->Index);
    return Found == Plain->end() ? nullptr : &Found->second;
  }

  /// ptxas fuses a product only if it can do so in every use.
  bool onlySummed(const CallInst &Call) {
    return all_of(Call.users(), [&](const User *U) {
      return isSum(Decode(U)) &&
             cast<Instruction>(U)->getParent() == Call.getParent();
    });
  }

  /// Who reads I, or a copy of it. ptxas drops dead code before it fuses.
  SmallVector<const Instruction *> readersOf(const Instruction &I) {
    SmallVector<const Instruction *> Readers, Copies{&I};
    while (!Copies.empty())
      for (const User *U : Copies.pop_back_val()->users())
        if (const auto *Reader = cast<Instruction>(U);
            !redundancy().isDead(*Reader))
          (passesOn(Decode(U)) ? Copies : Readers).push_back(Reader);
    return Readers;
  }

  /// Where a product outlives its round, unrolling leaves some copies of it
  /// with only sums to feed, and ptxas fuses those.
  void findSumsAcrossRounds(ArrayRef<const Instruction *> Products) {
    const LoopInfo Loops{DominatorTree(F)};
    SetVector<const Instruction *> Carriers;
    for (const Instruction *I : Products)
      if (const Loop *L = Loops.getLoopFor(I->getParent());
          L && any_of(readersOf(*I), [&](const Instruction *Reader) {
            return isa<PHINode>(Reader) || !L->contains(Reader);
          }))
        Carriers.insert(I);
    for (size_t At = 0; At < Carriers.size(); ++At)
      for (const Instruction *Reader : readersOf(*Carriers[At]))
        if (isa<PHINode>(Reader))
          Carriers.insert(Reader);
        else if (isSum(Decode(Reader)))
          Result.UncertainLines.push_back(ptx::siteOf(*Reader)->Line);
  }

  bool feedsOnlySums(const CallInst &Call) {
    return all_of(readersOf(Call), [&](const Instruction *Reader) {
      return isSum(Decode(Reader));
    });
  }

  bool vanishes(const CallInst &Call) {
    const ptx::Operation &Op = *Decode(&Call);
    if (!Plain || !Op.is(Opcode::Mul))
      return (Op.is(Opcode::Mul) || Op.is(Opcode::Div)) && onlySummed(Call);
    const ptx::Translation *Code = codeOf(Call);
    if (isHalfProduct(&Op))
      return !Code && feedsOnlySums(Call);
    return !Code || (!Code->Multiplies && !Code->Adds);
  }

  /// Of two half products, ptxas can fuse only one. If both have other uses, it
  /// may keep one and still fuse it there. If one has, and was packed, it looks
  /// as if it had vanished.
  bool hidesItsChoice(ArrayRef<Product> Terms) {
    if (Terms.size() < 2)
      return false;
    unsigned Shared = 0;
    bool HasCode = false;
    for (const Product &P : Terms) {
      if (!isHalfProduct(Decode(P.Call)) || !feedsOnlySums(*P.Call))
        return false;
      Shared += readersOf(*P.Call).size() > 1;
      HasCode |= codeOf(*P.Call) != nullptr;
    }
    return Shared == 2 || (Shared == 1 && !HasCode);
  }

  /// What ptxas merges with an equal instruction has no machine code, and so
  /// looks fused. It may be the sum, or the product that it adds unfused.
  /// Halves often lack code anyway, so for them any repeated product counts.
  bool hiddenByMerging(const CallInst &Sum, ArrayRef<Product> Terms) {
    if (!Plain || Terms.empty())
      return false;
    const auto Vanishes = [&](const Product &P) { return vanishes(*P.Call); };
    const auto Repeats = [&](const Product &P) {
      return redundancy().isRepeated(*P.Call);
    };
    if (Decode(&Sum)->Bits == 16)
      return any_of(Terms, Repeats);
    const ptx::Translation *Code = codeOf(Sum);
    if (!Code)
      return true;
    return Code->Fuses && Terms.size() == 2 &&
           (all_of(Terms, Vanishes) ||
            any_of(make_filter_range(Terms, Vanishes), Repeats));
  }

  /// A half product that ptxas keeps for one sum may be fused in another.
  bool keptYetFusible(const CallInst &Sum, ArrayRef<Product> Terms) {
    return Plain && any_of(Terms, [&](const Product &P) {
             return isHalfProduct(Decode(P.Call)) && feedsOnlySums(*P.Call) &&
                    P.Call->getParent() == Sum.getParent() &&
                    readersOf(*P.Call).size() > 1;
           });
  }

  std::optional<Product> fusedProduct(const CallInst &Sum) {
    Result.Sums.push_back(ptx::siteOf(Sum)->Index);
    const ptx::Translation *Code = codeOf(Sum);
    const bool Fuses = Code && Code->Fuses, Adds = Code && Code->Adds;
    SmallVector<Product, 2> Terms;
    for (const unsigned Term : {1, 2})
      if (const auto P = productIn(Sum, Term))
        Terms.push_back(*P);
    // Of two products, ptxas prefers the first. But one that has other uses
    // vanishes only by being merged with an equal product.
    std::optional<Product> Found;
    for (const Product &P : Terms)
      if (vanishes(*P.Call) && (Code || feedsOnlySums(*P.Call)) &&
          (!Found || (!feedsOnlySums(*Found->Call) && feedsOnlySums(*P.Call))))
        Found = P;
    const bool Guesses = Fuses && !Found && Terms.size() != 1;
    if (Fuses && !Found && !Terms.empty())
      Found = Terms.front();
    if ((Guesses || (Fuses && Adds) || hidesItsChoice(Terms) ||
         hiddenByMerging(Sum, Terms) ||
         (!Found && keptYetFusible(Sum, Terms))) &&
        !redundancy().isDead(Sum))
      Result.UncertainLines.push_back(ptx::siteOf(Sum)->Line);
    return Adds && !Fuses ? std::nullopt : Found;
  }

  Function &F;
  const ptx::MachineCode *Plain;
  ptx::Decoder &Decode;
  std::optional<Redundancy> Redundant;
  Fusions Result;
};

} // namespace

Fusions findFusions(Function &F, const ptx::MachineCode *Plain,
                    ptx::Decoder &Decode) {
  return FusionFinder(F, Plain, Decode).run();
}

} // namespace sdc
