#include "passes/schemes/rehearsal/Clearing.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace sdc {

namespace {
struct Variable {
  /// ".shared" or ".local".
  StringRef Space;
  unsigned Alignment = 1;
  /// 0 for dynamic shared memory.
  uint64_t Bytes = 1;
};
} // namespace

static void addVariables(ptx::Tokens Words, StringMap<Variable> &Into) {
  Variable Element;
  for (const ptx::Token &Word : Words.take_until(
           [](const ptx::Token &Word) { return Word.isIdentifier(); })) {
    const StringRef Digits = Word.Text.drop_until(isDigit);
    unsigned Number = 0;
    if (Word.is(".shared") || Word.is(".local"))
      Element.Space = Word.Text;
    else if (Digits.take_while(isDigit).getAsInteger(10, Number))
      continue;
    else if (!Word.isDotWord())
      Element.Alignment = Number;
    else if (Word.Text.starts_with(".v"))
      Element.Bytes *= Number;
    else
      Element.Bytes *= Number / 8 * (Digits.ends_with("x2") ? 2 : 1);
  }
  if (Element.Space.empty())
    return;
  for (const ptx::Token *Name : ptx::declaredNames(Words)) {
    Variable &Whole = Into[ptx::escapeAsm(Name->Text)] = Element;
    for (const ptx::Token *Next = Name + 1; Next < Words.end() && Next->is("[");
         Next += 3) {
      uint64_t Length = 0;
      Whole.Bytes *= Next[1].Text.getAsInteger(0, Length) ? 0 : Length;
    }
  }
}

/// Stores Width bytes at a time, from the last multiple of Skip within Bytes
/// on, or from 0. The threads of a block share the work on shared memory.
static void fillWithZeros(IRBuilderBase &B, StringRef Name, const Variable &V,
                          unsigned Width, unsigned Skip) {
  const std::string Bytes = V.Bytes ? utostr(V.Bytes) : "%dynamic_smem_size";
  const StringRef Share =
      V.Space == ".local"
          ? "mov.u32 %at, 0; mov.u32 %step, 1; "
          : "mov.u32 %at, %tid.z; mov.u32 %step, %ntid.z; "
            "mov.u32 %n, %ntid.y; mov.u32 %to, %tid.y; "
            "mad.lo.u32 %at, %at, %n, %to; mul.lo.u32 %step, %step, %n; "
            "mov.u32 %n, %ntid.x; mov.u32 %to, %tid.x; "
            "mad.lo.u32 %at, %at, %n, %to; mul.lo.u32 %step, %step, %n; ";
  const StringRef Store = Width == 16  ? ".v4.b32 [%to], {0, 0, 0, 0}"
                          : Width == 4 ? ".b32 [%to], 0"
                                       : ".b8 [%to], 0";
  ptx::createAsm(
      B,
      formatv("{{ .reg .b32 %at, %step, %n, %to; .reg .pred %done; {0}"
              "mov.u32 %n, {1}; and.b32 %to, %n, {2}; "
              "mad.lo.u32 %at, %at, {3}, %to; and.b32 %n, %n, -{3};\n"
              "NEXT: .pragma \"nounroll\"; setp.ge.u32 %done, %at, %n; "
              "@%done bra CLEARED; mov.u32 %to, {4}; add.u32 %to, %to, %at; "
              "st{5}{6}; mad.lo.u32 %at, %step, {3}, %at; bra NEXT;\n"
              "CLEARED: }",
              Share, Bytes, -static_cast<int>(Skip), Width, Name, V.Space,
              Store),
      {}, {});
}

void clearMemory(IRBuilderBase &B, const Dataflow &Flow,
                 const ptx::Module &Source) {
  SetVector<StringRef> Named;
  for (const Dataflow::Node &N : Flow.Nodes)
    if (N.Op && !N.Op->Symbol.empty())
      Named.insert(N.Op->Symbol);
  std::string Declarations = B.GetInsertBlock()
                                 ->getParent()
                                 ->getFnAttribute(ptx::HeadAttribute)
                                 .getValueAsString()
                                 .str();
  for (const StringRef Name : Named)
    if (const StringRef Text =
            Source.Declarations.lookup(ptx::unescapeAsm(Name));
        Text.contains(".shared"))
      Declarations += (Text + ";").str();
  const std::vector<ptx::Token> Words =
      cantFail(ptx::tokenize(Declarations, ""));
  StringMap<Variable> Variables;
  for (ptx::Tokens Rest = ptx::Tokens(Words).drop_back(); !Rest.empty();) {
    const ptx::Tokens One =
        Rest.take_until([](const ptx::Token &Word) { return Word.is(";"); });
    addVariables(One, Variables);
    Rest = Rest.drop_front(One.size() + 1);
  }

  bool Shares = false;
  for (const StringRef Name : Named) {
    const Variable V = Variables.lookup(Name);
    if (V.Space.empty())
      continue;
    const unsigned Width = V.Alignment >= 16 ? 16 : V.Alignment >= 4 ? 4 : 1;
    fillWithZeros(B, Name, V, Width, 0);
    if (Width > 1 && (!V.Bytes || V.Bytes % Width))
      fillWithZeros(B, Name, V, 1, Width);
    Shares |= V.Space == ".shared";
  }
  // Bulk copies and `wgmma` reach shared memory by another way.
  if (Shares && any_of(Flow.Nodes, [](const Dataflow::Node &N) {
        return N.has(ptx::Modifier::Bulk) || N.is(ptx::Opcode::Wgmma);
      }))
    ptx::createAsm(B, "fence.proxy.async;", {}, {});
  if (Shares)
    ptx::createAsm(B, "barrier.sync 0;", {}, {});
}

void clearRegisters(Function &F) {
  for (Instruction &I : instructions(F))
    for (Use &Input : I.operands())
      if (isa<UndefValue>(Input))
        Input = Constant::getNullValue(Input->getType());
}

} // namespace sdc
