#include "passes/checks/Signature.h"

#include "passes/checks/OpaqueValues.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace sdc {

Signature::Signature(Function &F, Handler &Runtime, StringRef KernelName)
    : F(F), Runtime(Runtime), NameVariable(Runtime.addName(KernelName)) {
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  Slot = B.CreateAlloca(B.getInt32Ty(), nullptr, "signature");
  B.CreateStore(B.getInt32(0), Slot);
}

/// In Text, $0 is the new signature, $1 the old, and the operands follow.
void Signature::fold(IRBuilderBase &B, const Twine &Text,
                     ArrayRef<Value *> Operands) {
  SmallVector<Value *> Arguments{B.CreateLoad(B.getInt32Ty(), Slot)};
  append_range(Arguments, Operands);
  CallInst *New = ptx::createAsm(B, Text, {B.getInt32Ty()}, Arguments);
  New->setName("signature");
  B.CreateStore(New, Slot);
}

void Signature::compare(IRBuilderBase &B, Value *Primary, Value *Twin,
                        bool IsDouble) {
  // The table 0xbe is (a ^ b) | c.
  static constexpr StringLiteral BothHalves =
      "{ .reg .b32 %al, %ah, %bl, %bh; .reg .pred %number; "
      "mov.b64 {%al, %ah}, $2; mov.b64 {%bl, %bh}, $3; "
      "lop3.b32 %al, %al, %bl, $1, 0xbe; lop3.b32 %al, %ah, %bh, %al, 0xbe; ";
  const auto Fold = [&](const Twine &Text) { fold(B, Text, {Primary, Twin}); };
  switch (Primary->getType()->getIntegerBitWidth()) {
  case 1:
    return Fold("{ .reg .pred %differ; xor.pred %differ, $2, $3; "
                "selp.b32 $0, 2, $1, %differ; }");
  case 16:
    return Fold("{ .reg .pred %differ; setp.ne.b16 %differ, $2, $3; "
                "selp.b32 $0, 2, $1, %differ; }");
  case 32:
    return Fold("lop3.b32 $0, $2, $3, $1, 0xbe;");
  default:
    // Double-precision arithmetic passes on the payload of one NaN operand, and
    // ptxas is free to swap the operands of only one twin.
    if (IsDouble)
      return Fold(BothHalves + "setp.num.f64 %number, $2, $2; "
                               "setp.num.or.f64 %number, $3, $3, %number; "
                               "selp.b32 $0, %al, $1, %number; }");
    return Fold(BothHalves + "mov.b32 $0, %al; }");
  }
}

Value *Signature::compareAndMend(IRBuilderBase &B, Value *Primary,
                                 Value *Twin) {
  // The table 0xe0 is a & (b | c). What is compared is the mended value, since
  // a fault can hit that too.
  const auto Results = ptx::unpackResults(
      B,
      ptx::createAsm(B,
                     "{ .reg .b32 %al, %ah, %bl, %bh; .reg .pred %number; "
                     "mov.b64 {%al, %ah}, $3; mov.b64 {%bl, %bh}, $4; "
                     "setp.num.f64 %number, $3, $3; "
                     "setp.num.or.f64 %number, $4, $4, %number; "
                     "@!%number and.b32 %al, %al, %bl; "
                     "@!%number lop3.b32 %ah, %ah, %bh, 0x80000000, 0xe0; "
                     "lop3.b32 %bl, %al, %bl, $2, 0xbe; "
                     "lop3.b32 %bl, %ah, %bh, %bl, 0xbe; "
                     "selp.b32 $0, %bl, $2, %number; mov.b64 $1, {%al, %ah}; }",
                     {B.getInt32Ty(), B.getInt64Ty()},
                     {B.CreateLoad(B.getInt32Ty(), Slot), Primary, Twin}));
  B.CreateStore(Results[0], Slot);
  return Results[1];
}

void Signature::compareLowerWords(IRBuilderBase &B, Value *Primary,
                                  Value *Twin) {
  fold(B,
       "{ .reg .b32 %a, %b; cvt.u32.u64 %a, $2; cvt.u32.u64 %b, $3; "
       "lop3.b32 $0, %a, %b, $1, 0xbe; }",
       {Primary, Twin});
}

void Signature::require(IRBuilderBase &B, Value *Predicate, bool Wanted) {
  fold(B, Wanted ? "selp.b32 $0, $1, 2, $2;" : "selp.b32 $0, 2, $1, $2;",
       {Predicate});
}

void Signature::addTest(const Test &Where) {
  IRBuilder<> B(Where.Before);
  Value *Failed = ptx::createAsm(
      B, "setp.ne.u32 $0, $1, $2;", {B.getInt1Ty()},
      {B.CreateLoad(B.getInt32Ty(), Slot), Runtime.loadCleanSignature(B)});
  B.SetInsertPoint(SplitBlockAndInsertIfThen(Failed, Where.Before, false));
  B.GetInsertBlock()->setName("failed");
  Runtime.call(B, NameVariable, Where.Line);
  // Where the handler returns, each failure is reported once.
  B.CreateStore(B.getInt32(0), Slot);
}

void separateReturns(Function &F) {
  SmallVector<BasicBlock *> Work(make_pointer_range(F));
  while (!Work.empty()) {
    BasicBlock *Block = Work.pop_back_val();
    if (!isa<ReturnInst>(firstFreePoint(*Block)))
      continue;
    for (BasicBlock *From : to_vector(predecessors(Block))) {
      Instruction *Branch = From->getTerminator();
      if (Block->getUniquePredecessor() ||
          !is_contained(successors(From), Block))
        continue;
      for (PHINode &Phi : Block->phis())
        Phi.removeIncomingValueIf([&](unsigned Index) {
          return Phi.getIncomingBlock(Index) == From;
        });
      if (From->getUniqueSuccessor()) {
        ReplaceInstWithInst(Branch, ReturnInst::Create(F.getContext()));
        Work.push_back(From);
      } else {
        BasicBlock *Own = BasicBlock::Create(F.getContext(), "return", &F);
        ReturnInst::Create(F.getContext(), Own);
        Branch->replaceSuccessorWith(Block, Own);
      }
    }
  }
}

void Signature::finish(ArrayRef<Test> Tests) {
  if (F.hasFnAttribute(ptx::KernelAttribute))
    separateReturns(F);
  SmallVector<Test> All(Tests);
  for (BasicBlock &Block : F)
    if (isa<ReturnInst>(Block.back()))
      All.push_back({&Block.back()});
  // Last first, so that splitting a long block stays linear.
  for (const Test &Where : reverse(All))
    addTest(Where);
  DominatorTree Dominators(F);
  PromoteMemToReg({Slot}, Dominators);
}

} // namespace sdc
