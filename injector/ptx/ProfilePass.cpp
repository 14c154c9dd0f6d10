#include "injector/ptx/ProfilePass.h"

#include "injector/Control.h"
#include "ptx/InstructionBuilder.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace sdc {

/// One thread in 32, the first among them, gives its values.
static constexpr StringLiteral ChooseThread =
    "{ .reg .b32 %a, %b; mov.u32 %a, %ctaid.y; mov.u32 %b, %ctaid.x; "
    "mad.lo.u32 %a, %a, 8191, %b; mov.u32 %b, %tid.y; "
    "mad.lo.u32 %a, %a, 1021, %b; mov.u32 %b, %tid.x; "
    "mad.lo.u32 %a, %a, 1031, %b; mul.lo.u32 %a, %a, 0x9e3779b1; "
    "setp.lt.u32 $0, %a, 0x8000000; }";

/// Adds the lanes in the mask %b, once for the warp.
static std::string countLanes(size_t Site, size_t Field) {
  return formatv(
      "popc.b32 %b, %b; mov.u32 %c, %lanemask_lt; "
      "and.b32 %a, %a, %c; setp.eq.u32 %p, %a, 0; "
      "cvt.u64.u32 %wide, %b; @%p red.global.add.u64 [{0}+{1}], %wide; ",
      ProfileSymbol, Site * sizeof(SiteCounts) + Field);
}

/// A function that adds a value to the SiteCounts at an offset, unless that is
/// -1. Inline, it would take ptxas minutes in a long kernel. The value's type
/// may not show, so it is read both ways. The shift drops a zero's sign.
static std::string samplerOf(unsigned Bits) {
  return formatv(R"(
.func __sdcopt_sample{0}(.param .b32 offset, .param .b{0} value) {{
.reg .pred %p; .reg .b32 %a; .reg .b64 %site, %wide; .reg .b{0} %value, %rest;
ld.param.b32 %a, [offset]; setp.eq.b32 %p, %a, -1; ld.param.b{0} %value, [value];
shl.b{0} %rest, %value, 1; setp.eq.or.b{0} %p, %rest, 0, %p; @%p ret;
mov.u64 %site, {1}; mad.wide.u32 %site, %a, 1, %site;
red.global.add.u64 [%site+{3}], 1;
shr.u{0} %rest, %rest, {2}; cvt.u64.u{0} %wide, %rest;
red.global.add.u64 [%site+{4}], %wide;
bfind.s{0} %a, %value; max.s32 %a, %a, 0; cvt.u64.u32 %wide, %a;
red.global.add.u64 [%site+{5}], %wide;
ret;
})",
                 Bits, ProfileSymbol, Bits == 32 ? 24 : 53,
                 offsetof(SiteCounts, Samples), offsetof(SiteCounts, Exponents),
                 offsetof(SiteCounts, TopBits));
}

/// The value is $1, and $0 says whether the thread gives it.
static std::string sampleValue(size_t Site, unsigned Bits) {
  return formatv(".param .b32 sdc_offset; .param .b{0} sdc_value; "
                 "selp.b32 %a, {1}, -1, $0; st.param.b32 [sdc_offset], %a; "
                 "st.param.b{0} [sdc_value], $1; "
                 "call __sdcopt_sample{0}, (sdc_offset, sdc_value); ",
                 Bits, Site * sizeof(SiteCounts));
}

static void plant(IRBuilder<> &B, const std::string &Text,
                  ArrayRef<Value *> Arguments) {
  ptx::createAsm(B,
                 "{ .reg .pred %p; .reg .b32 %a, %b, %c; .reg .b64 %wide; " +
                     Text + "}",
                 {}, Arguments);
}

/// Visits what writes a register, with its number in the module. Of several
/// instructions that stand for one, the last has its result.
static size_t forEachSite(const ptx::Module &Source, Module &Lifted,
                          function_ref<void(Instruction &, size_t)> Visit) {
  size_t First = 0;
  for (const auto [F, Parsed] : zip(Lifted, Source.Functions)) {
    MapVector<size_t, Instruction *> BySite;
    for (Instruction &I : instructions(F))
      if (isa<CallInst>(I) && ptx::siteOf(I) && !I.getType()->isVoidTy())
        BySite[First + ptx::siteOf(I)->Index] = &I;
    for (const auto &[Site, I] : BySite)
      Visit(*I, Site);
    First += Parsed.instructionCount();
  }
  return First;
}

void plantSamplers(const ptx::Module &Source, Module &Lifted) {
  ptx::appendModuleText(Lifted, ptx::PrologueMetadata,
                        samplerOf(32) + samplerOf(64));
  DenseMap<Function *, Value *> Sampled;
  for (Function &F : Lifted) {
    IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
    Sampled[&F] = ptx::createAsm(B, ChooseThread, {B.getInt1Ty()}, {});
  }
  forEachSite(Source, Lifted, [&](Instruction &I, size_t Site) {
    Value *Result = &I;
    Instruction *After = I.getNextNode();
    for (; isa<ExtractValueInst>(After); After = After->getNextNode())
      if (Result == &I)
        Result = After;
    IRBuilder<> B(After);
    const Type *ResultType = Result->getType();
    if (ResultType->isIntegerTy(32) || ResultType->isIntegerTy(64))
      plant(B, sampleValue(Site, ResultType->getIntegerBitWidth()),
            {Sampled[I.getFunction()], Result});
    else if (ResultType->isIntegerTy(1))
      plant(B,
            "activemask.b32 %a; vote.sync.ballot.b32 %b, $0, %a; " +
                countLanes(Site, offsetof(SiteCounts, Samples)),
            {Result});
  });
}

void plantCounters(const ptx::Module &Source, Module &Lifted) {
  const size_t Sites =
      forEachSite(Source, Lifted, [](Instruction &I, size_t Site) {
        IRBuilder<> B(&I);
        plant(B,
              "activemask.b32 %a; mov.b32 %b, %a; " +
                  countLanes(Site, offsetof(SiteCounts, Executions)),
              {});
      });
  ptx::appendModuleText(Lifted, ptx::PrologueMetadata,
                        (Twine(".visible .global .align 8 .b8 ") +
                         ProfileSymbol + "[" +
                         Twine((Sites + 1) * sizeof(SiteCounts)) + "];")
                            .str());
}

} // namespace sdc
