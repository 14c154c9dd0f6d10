#include "ptx/Instruction.h"

#include <bit>

using namespace llvm;

namespace sdc::ptx {

bool Instruction::has(StringRef Modifier) const {
  return any_of(Modifiers, [&](const Token &T) { return T.is(Modifier); });
}

std::string Instruction::mnemonic() const {
  std::string Text = Name.str();
  for (const Token &Modifier : Modifiers)
    Text += Modifier.Text;
  return Text;
}

std::optional<double> literalValue(Tokens Operand) {
  const double Sign = Operand.front().is("-") ? -1 : 1;
  StringRef Text = Operand.back().Text;
  if (Operand.back().Kind != TokenKind::Number)
    return std::nullopt;
  const bool Single = Text.consume_front_insensitive("0f"),
             Double = !Single && Text.consume_front_insensitive("0d");
  uint64_t Bits = 0;
  double Value = 0;
  if (!Text.rtrim('U').getAsInteger(Single || Double ? 16 : 0, Bits))
    Value = Single   ? std::bit_cast<float>(static_cast<uint32_t>(Bits))
            : Double ? std::bit_cast<double>(Bits)
                     : static_cast<double>(Bits);
  else if (Text.getAsDouble(Value))
    return std::nullopt;
  return Sign * Value;
}

SmallVector<Tokens> elementsOf(Tokens Operand) {
  if (!Operand.front().is("{"))
    return {Operand};
  SmallVector<Tokens> Elements;
  for (Tokens Rest = Operand.drop_front(); !Rest.empty();) {
    const Tokens Next =
        Rest.take_until([](const Token &T) { return T.is(",") || T.is("}"); });
    if (!Next.empty())
      Elements.push_back(Next);
    Rest = Rest.drop_front(std::min(Next.size() + 1, Rest.size()));
  }
  return Elements;
}

std::string spell(Tokens Words) {
  std::string Text;
  for (const Token &Word : Words) {
    if (Word.AfterSpace && !Text.empty())
      Text += ' ';
    Text += Word.Text;
  }
  return Text;
}

static Error splitOperands(Tokens Words, StringRef File, Instruction &Into) {
  static constexpr StringRef Opening = "([{", Closing = ")]}";
  std::string Awaited;
  size_t Start = 0;
  for (size_t I = 0; I < Words.size(); ++I) {
    const Token &Word = Words[I];
    const char First = Word.Text.front();
    if (Opening.contains(First)) {
      Awaited += Closing[Opening.find(First)];
    } else if (Closing.contains(First)) {
      if (Awaited.empty() || Awaited.back() != First)
        return failAt(File, Word.Line,
                      "unexpected '" + Word.Text + "'; is a ';' missing?");
      Awaited.pop_back();
    } else if (First == ',' && Awaited.empty()) {
      Into.Operands.push_back(Words.slice(Start, I - Start));
      Start = I + 1;
    } else if (I > 0 && Word.isIdentifier() &&
               Words[I - 1].Kind != TokenKind::Punctuation) {
      return failAt(File, Words[I - 1].Line,
                    "expected ',' or ';' before '" + Word.Text + "'");
    } else if (I > 0 && Word.isIdentifier() && !Word.AfterSpace &&
               (Words[I - 1].is(".") || Words[I - 1].is("%"))) {
      // Once the register has another name, the two would read as one word.
      return failAt(File, Word.Line,
                    "unexpected '" + Words[I - 1].Text + "' before '" +
                        Word.Text + "'");
    }
  }
  if (!Awaited.empty())
    return failAt(File, Words.back().Line,
                  "expected '" + Twine(Awaited.back()) + "'");
  Into.Operands.push_back(Words.drop_front(Start));
  if (any_of(Into.Operands, [](Tokens Operand) { return Operand.empty(); }))
    return failAt(File, Words.back().Line, "an operand is missing");
  return Error::success();
}

Expected<Instruction> parseInstruction(Tokens Words, StringRef File) {
  Instruction Result;
  const uint32_t Line = Words.front().Line;
  if (Words.front().is("@")) {
    Result.GuardNegated = Words.size() > 1 && Words[1].is("!");
    Words = Words.drop_front(Result.GuardNegated ? 2 : 1);
    if (Words.empty() || !Words.front().isIdentifier())
      return failAt(File, Line, "expected a predicate after '@'");
    Result.Guard = &Words.consume_front();
  }
  if (Words.empty() || !Words.front().isIdentifier())
    return failAt(File, Line, "expected an instruction");
  Result.Name = Words.consume_front().Text;
  Result.Modifiers =
      Words.take_while([](const Token &T) { return T.isDotWord(); });
  Words = Words.drop_front(Result.Modifiers.size());
  if (!Words.empty())
    SDC_CHECK(splitOperands(Words, File, Result));
  return Result;
}

} // namespace sdc::ptx
