#include "ptx/Lexer.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace sdc::ptx {

static bool continuesWord(char C) { return isAlnum(C) || C == '_' || C == '$'; }

static size_t wordLength(StringRef Text, size_t From) {
  return std::min(Text.find_if_not(continuesWord, From), Text.size());
}

static size_t dotWordLength(StringRef Text) {
  size_t Length = wordLength(Text, 1);
  while (Text.substr(Length).starts_with("::"))
    Length = wordLength(Text, Length + 2);
  return Length;
}

static size_t numberLength(StringRef Text) {
  size_t Length = wordLength(Text, 1);
  if (Length < Text.size() && Text[Length] == '.' &&
      all_of(Text.take_front(Length), isDigit))
    Length = wordLength(Text, Length + 1);
  // The sign of a decimal exponent, as in 1.5e-3.
  if (Text.find_first_not_of("0123456789.") == Length - 1 &&
      toLower(Text[Length - 1]) == 'e' && Length < Text.size() &&
      StringRef("+-").contains(Text[Length]))
    Length = wordLength(Text, Length + 1);
  return Length;
}

/// Zero if the string does not end on its line.
static size_t stringLength(StringRef Text) {
  for (size_t I = 1; I < Text.size() && Text[I] != '\n'; ++I) {
    if (Text[I] == '"')
      return I + 1;
    if (Text[I] == '\\')
      ++I;
  }
  return 0;
}

static std::pair<TokenKind, size_t> classify(StringRef Text) {
  const char First = Text.front();
  const bool WordFollows = Text.size() > 1 && continuesWord(Text[1]);
  if (isDigit(First))
    return {TokenKind::Number, numberLength(Text)};
  if (continuesWord(First) || (First == '%' && WordFollows))
    return {TokenKind::Identifier, wordLength(Text, 1)};
  if (First == '.' && WordFollows)
    return {TokenKind::DotWord, dotWordLength(Text)};
  if (First == '"')
    return {TokenKind::String, stringLength(Text)};
  return {TokenKind::Punctuation, isPrint(First) ? 1 : 0};
}

std::string valueOfString(StringRef Quoted) {
  std::string Value;
  for (StringRef Rest = Quoted.drop_front().drop_back(); !Rest.empty();) {
    const bool Escaped = Rest.size() > 1 && Rest.consume_front("\\");
    const StringRef Octal = Rest.take_front(3).take_while(
        [](char C) { return C >= '0' && C <= '7'; });
    if (unsigned Byte = 0; Escaped && !Octal.getAsInteger(8, Byte)) {
      Value += static_cast<char>(Byte);
      Rest = Rest.drop_front(Octal.size());
      continue;
    }
    const size_t Control =
        Escaped ? StringRef("bfnrt").find(Rest.front()) : StringRef::npos;
    Value += Control == StringRef::npos ? Rest.front() : "\b\f\n\r\t"[Control];
    Rest = Rest.drop_front();
  }
  return Value;
}

Expected<std::vector<Token>> tokenize(StringRef Text, StringRef File) {
  std::vector<Token> Tokens;
  uint32_t Line = 1;
  bool AfterSpace = false;
  // NVRTC and NVVM hand out PTX with its terminating zero.
  Text = Text.rtrim('\0');
  while (!Text.empty()) {
    size_t Skipped = 0;
    if (isSpace(Text.front())) {
      Skipped = 1;
    } else if (Text.starts_with("//") || Text.starts_with("#") ||
               Text.starts_with("@@DWARF")) {
      Skipped = std::min(Text.find('\n'), Text.size());
    } else if (Text.starts_with("/*")) {
      const size_t Close = Text.find("*/", 2);
      if (Close == StringRef::npos)
        return failAt(File, Line, "this comment never ends");
      Skipped = Close + 2;
    }
    if (Skipped) {
      Line += Text.take_front(Skipped).count('\n');
      Text = Text.drop_front(Skipped);
      AfterSpace = true;
      continue;
    }
    const auto [Kind, Length] = classify(Text);
    if (Length == 0 && Kind == TokenKind::String)
      return failAt(File, Line, "this string never ends");
    if (Length == 0)
      return failAt(File, Line,
                    "unexpected byte 0x" + toHex(Text.take_front()) +
                        "; PTX is ASCII text");
    Tokens.push_back({Text.take_front(Length), Line, Kind, AfterSpace});
    Text = Text.drop_front(Length);
    AfterSpace = false;
  }
  const uint32_t LastLine = Tokens.empty() ? 1 : Tokens.back().Line;
  Tokens.push_back({Text, LastLine, TokenKind::End, true});
  return Tokens;
}

} // namespace sdc::ptx
