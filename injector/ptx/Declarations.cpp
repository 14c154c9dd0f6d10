#include "injector/ptx/Declarations.h"

using namespace llvm;
using sdc::ptx::Token;
using sdc::ptx::Tokens;

namespace sdc::planting {

std::vector<std::string> variablesIn(const ptx::Module &Source,
                                     StringRef Space) {
  std::vector<std::string> Names;
  int Depth = 0;
  bool Awaited = false;
  for (const Token &Word : Source.Storage) {
    Depth += Word.is("(") + Word.is("{") - Word.is(")") - Word.is("}");
    Awaited |= Depth == 0 && Word.is(Space);
    if (Word.isIdentifier() && std::exchange(Awaited, false))
      Names.push_back(Word.Text.str());
  }
  return Names;
}

static uint64_t numberIn(const Token &Word) {
  uint64_t Number = 0;
  return Word.Text.getAsInteger(0, Number) ? 0 : Number;
}

/// Lays out declarations such as `.align 8 .b8 name[24]`, one after another.
static Extent layOut(Tokens Words) {
  Extent All;
  uint64_t Element = 1, Alignment = 1;
  for (const Token &Word : Words) {
    const Token *Next = &Word + 1;
    if (unsigned Bits = 0;
        Word.isDotWord() && !Word.Text.drop_front(2).getAsInteger(10, Bits))
      Element = std::max(Bits / 8, 1U);
    // After `.ptr`, an alignment is that of what the parameter points to.
    if (Word.is(".align") && Next[1].isDotWord())
      Alignment = std::max<uint64_t>(numberIn(*Next), 1);
    if (!Word.isIdentifier())
      continue;
    if (All.Symbol.empty())
      All.Symbol = ptx::escapeAsm(Word.Text);
    All.Bytes =
        alignTo(All.Bytes, std::max(Element, std::exchange(Alignment, 1))) +
        Element * (Next->is("[") ? numberIn(Next[1]) : 1);
  }
  return All;
}

Extent localArrayOf(const ptx::Function &F) {
  for (const ptx::Statement &S : F.Body)
    if (S.Kind == ptx::Statement::Declaration && S.Words.front().is(".local"))
      return layOut(S.Words);
  return {};
}

Extent parametersOf(const ptx::Function &Kernel) {
  return layOut(
      Kernel.Header.drop_until([](const Token &T) { return T.is("("); })
          .take_until([](const Token &T) { return T.is(")"); }));
}

std::vector<PtxModule::Site> describeInstructions(const ptx::SourceLines &Lines,
                                                  const ptx::Function &F) {
  std::vector<PtxModule::Site> Sites;
  for (const ptx::Origin &From : Lines.of(F))
    Sites.push_back({From.Instruction->Words.front().Line, From.Inner.Line,
                     ptx::spell(From.Instruction->Words) + ";",
                     From.Inner.File.str()});
  return Sites;
}

} // namespace sdc::planting
