#include "passes/checks/OpaqueValues.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using sdc::ptx::createAsm;

namespace sdc {

BasicBlock::iterator firstFreePoint(BasicBlock &Block) {
  BasicBlock::iterator Point = Block.getFirstInsertionPt();
  while (ptx::isMarker(*Point))
    ++Point;
  return Point;
}

static std::string typeSuffix(const Value *V) {
  const unsigned Bits = V->getType()->getIntegerBitWidth();
  return Bits == 1 ? ".pred" : ".b" + utostr(Bits);
}

OpaqueValues::OpaqueValues(Function &F, Handler &Runtime, bool Naive)
    : Naive(Naive), Runtime(Runtime),
      Entry(&F.getEntryBlock(), firstFreePoint(F.getEntryBlock())) {
  // Made now, ahead of all that may come to use them. ptxas drops the unused.
  Value *Word = Naive ? Entry.getInt32(0) : Runtime.loadZero(Entry);
  const auto Derive = [&](unsigned Bits, StringRef Text, Value *From) {
    Zeros[Bits] = createAsm(Entry, Text, {Entry.getIntNTy(Bits)}, {From});
  };
  Derive(32, "and.b32 $0, $1, 0xffffff00;", Word);
  Derive(64, "cvt.u64.u32 $0, $1;", Zeros[32]);
  Derive(16, "cvt.u16.u32 $0, $1;", Word);
  Derive(1, "setp.ne.u32 $0, $1, 0;", Word);
}

Value *OpaqueValues::alignedCopy(IRBuilderBase &B, Value *V) {
  if (V->getType()->isIntegerTy(64))
    return createAsm(
        B,
        "{ .reg .b64 %zero; mov.b64 %zero, {$2, $2}; xor.b64 $0, $1, %zero; }",
        {V->getType()}, {V, Zeros[32]});
  return createAsm(B, "xor" + typeSuffix(V) + " $0, $1, $2;", {V->getType()},
                   {V, Zeros[V->getType()->getIntegerBitWidth()]});
}

Value *OpaqueValues::copy(IRBuilderBase &B, Value *V) {
  // ptxas could merge an xor into the logic instruction that uses it.
  if (V->getType()->isIntegerTy(32) && !Naive)
    return createAsm(B, "prmt.b32 $0, $1, 0, 0x3210;", {V->getType()}, {V});
  if (V->getType()->isIntegerTy(64) && !Naive)
    return createAsm(B,
                     "{ .reg .b32 %lo, %hi; mov.b64 {%lo, %hi}, $1; "
                     "prmt.b32 %lo, %lo, 0, 0x3210; "
                     "prmt.b32 %hi, %hi, 0, 0x3210; mov.b64 $0, {%lo, %hi}; }",
                     {V->getType()}, {V});
  return alignedCopy(B, V);
}

// ptxas takes the result to vary with the thread, though no byte of %tid is
// picked.
Value *OpaqueValues::inEachLane(StringRef Literal) {
  if (!Varying)
    Varying = createAsm(Entry, "mov.u32 $0, %tid.x;", {Entry.getInt32Ty()}, {});
  Value *&Made = InLanes[Literal];
  if (!Made)
    Made = createAsm(Entry,
                     "{ .reg .b32 %word; mov.b32 %word, " + Literal +
                         "; prmt.b32 $0, %word, $1, 0x3210; }",
                     {Entry.getInt32Ty()}, {Varying});
  return Made;
}

Value *OpaqueValues::madeAtRunTime(IRBuilderBase &B, Value *Constant) {
  const unsigned Bits = Constant->getType()->getIntegerBitWidth();
  return createAsm(B, "sub.u" + Twine(Bits) + " $0, $1, $2;",
                   {Constant->getType()}, {Constant, Zeros[Bits]});
}

Value *OpaqueValues::secondDouble(IRBuilderBase &B, Value *Plain,
                                  uint64_t Bits) {
  Value *Loaded = Naive ? nullptr : Runtime.loadDouble(B, Bits);
  return Loaded ? Loaded : alignedCopy(B, Plain);
}

Value *OpaqueValues::address(IRBuilderBase &B, Value *Base, StringRef Symbol,
                             ptx::Space Space) {
  if (!Base) {
    Type *Pointer =
        Space == ptx::Space::Shared ? B.getInt32Ty() : B.getInt64Ty();
    Base = createAsm(B,
                     "mov.u" + Twine(Pointer->getIntegerBitWidth()) + " $0, " +
                         Symbol + ";",
                     {Pointer}, {});
  }
  const unsigned Bits = Base->getType()->getIntegerBitWidth();
  return createAsm(B, "add.u" + Twine(Bits) + " $0, $1, $2;", {Base->getType()},
                   {Base, Zeros[Bits]});
}

// ptxas merges two reads in one function, but does not look into a callee.
StringMap<Value *> OpaqueValues::readAgain(ArrayRef<std::string> Registers) {
  StringMap<Value *> Values;
  if (Naive || Registers.empty()) {
    for (const std::string &Register : Registers)
      Values[Register] = createAsm(Entry, "mov.u32 $0, " + Register + ";",
                                   {Entry.getInt32Ty()}, {});
    return Values;
  }
  std::string Name = "__sdcopt_read", Body, Loads;
  for (const auto [Index, Register] : enumerate(Registers)) {
    const std::string Slot = "[values+" + utostr(4 * Index) + "]";
    Name += "_" + Register.substr(1);
    Body += "\tmov.u32 %value, " + Register + ";\n";
    Body += "\tst.param.b32 " + Slot + ", %value;\n";
    Loads += "ld.param.b32 $" + utostr(Index) + ", " + Slot + "; ";
  }
  replace(Name, '.', '_');
  const std::string Result =
      ".param .align 4 .b8 values[" + utostr(4 * Registers.size()) + "]";
  const std::string Definition = ".func (" + Result + ") " + Name +
                                 "()\n{\n\t.reg .b32 %value;\n" + Body +
                                 "\tret;\n}";
  Module &M = *Entry.GetInsertBlock()->getModule();
  if (!is_contained(ptx::moduleText(M, ptx::PrologueMetadata), Definition))
    ptx::appendModuleText(M, ptx::PrologueMetadata, Definition);

  CallInst *Call = createAsm(
      Entry,
      "{ " + Result + "; call.uni (values), " + Name + ", (); " + Loads + "}",
      SmallVector<Type *>(Registers.size(), Entry.getInt32Ty()), {});
  for (const auto [Register, Read] :
       zip(Registers, ptx::unpackResults(Entry, Call)))
    Values[Register] = Read;
  Varying = Values.lookup("%tid.x");
  return Values;
}

} // namespace sdc
