#include "injector/ptx/ProfilePass.h"

#include "injector/Control.h"
#include "ptx/Operation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace sdc {

/// One thread in 32, the first among them, gives its values.
static constexpr StringLiteral ChooseThread =
    "{ .reg .b32 %a, %b; mov.u32 %a, %ctaid.y; mov.u32 %b, %ctaid.x; "
    "mad.lo.u32 %a, %a, 8191, %b; mov.u32 %b, %tid.y; "
    "mad.lo.u32 %a, %a, 1021, %b; mov.u32 %b, %tid.x; "
    "mad.lo.u32 %a, %a, 1031, %b; mul.lo.u32 %a, %a, 0x9e3779b1; "
    "setp.lt.u32 $0, %a, 0x8000000; }";

static std::string addTo(size_t Site, size_t Field, StringRef Amount) {
  return ("cvt.u64.u32 %wide, " + Amount + "; @%p red.global.add.u64 [" +
          ProfileSymbol + "+" + Twine(Site * sizeof(SiteCounts) + Field) +
          "], %wide; ")
      .str();
}

static std::string countExecution(size_t Site) {
  return "activemask.b32 %a; mov.u32 %b, %lanemask_lt; and.b32 %b, %a, %b; "
         "setp.eq.u32 %p, %b, 0; popc.b32 %a, %a; " +
         addTo(Site, offsetof(SiteCounts, Executions), "%a");
}

/// The value is $1. Its type may not show here, so it is read both ways.
static std::string sampleValue(size_t Site, unsigned Bits) {
  const std::string Type = utostr(Bits);
  return "setp.ne.and.b" + Type + " %p, $1, 0, $0; mov.u32 %a, 1; " +
         addTo(Site, offsetof(SiteCounts, Samples), "%a") +
         (Bits == 32 ? "bfe.u32 %a, $1, 23, 8; "
                     : "bfe.u64 %wide, $1, 52, 11; cvt.u32.u64 %a, %wide; ") +
         addTo(Site, offsetof(SiteCounts, Exponents), "%a") + "bfind.s" + Type +
         " %a, $1; max.s32 %a, %a, 0; " +
         addTo(Site, offsetof(SiteCounts, TopBits), "%a");
}

static void plantIn(Function &F, size_t First) {
  SmallVector<Instruction *> Counted;
  for (Instruction &I : instructions(F))
    if (isa<CallInst>(I) && ptx::siteOf(I) && !I.getType()->isVoidTy())
      Counted.push_back(&I);
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  Value *Sampled = ptx::createAsm(B, ChooseThread, {B.getInt1Ty()}, {});
  for (Instruction *I : Counted) {
    Value *Result = I;
    Instruction *After = I->getNextNode();
    for (; isa<ExtractValueInst>(After); After = After->getNextNode())
      if (Result == I)
        Result = After;
    const size_t Site = First + ptx::siteOf(*I)->Index;
    std::string Text = "{ .reg .pred %p; .reg .b32 %a, %b; .reg .b64 %wide; " +
                       countExecution(Site);
    SmallVector<Value *> Arguments;
    if (Type *Its = Result->getType();
        Its->isIntegerTy(32) || Its->isIntegerTy(64)) {
      Text += sampleValue(Site, Its->getIntegerBitWidth());
      Arguments = {Sampled, Result};
    }
    B.SetInsertPoint(After);
    ptx::createAsm(B, Text + "}", {}, Arguments);
  }
}

void plantCounters(const ptx::Module &Source, Module &Lifted) {
  size_t Sites = 0;
  for (const auto [F, Parsed] : zip(Lifted, Source.Functions)) {
    plantIn(F, Sites);
    Sites += Parsed.instructionCount();
  }
  ptx::appendModuleText(Lifted, ptx::PrologueMetadata,
                        (Twine(".visible .global .align 8 .b8 ") +
                         ProfileSymbol + "[" +
                         Twine((Sites + 1) * sizeof(SiteCounts)) + "];")
                            .str());
}

} // namespace sdc
