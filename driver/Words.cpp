#include "driver/Words.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <cstdlib>
#include <optional>

using namespace llvm;

namespace sdc::driver {

std::vector<std::string> splitWords(StringRef Text) {
  std::vector<std::string> Words;
  bool InWord = false;
  char Quote = 0;
  for (size_t At = 0; At < Text.size(); ++At) {
    const char C = Text[At];
    if (!Quote && C == '>')
      break;
    if (!Quote && isSpace(C)) {
      InWord = false;
      continue;
    }
    if (!std::exchange(InWord, true))
      Words.emplace_back();
    const bool Escapes =
        C == '\\' && At + 1 < Text.size() &&
        (!Quote ||
         (Quote == '"' && StringRef("\"\\$`").contains(Text[At + 1])));
    if (Escapes)
      Words.back() += Text[++At];
    else if (Quote && C == Quote)
      Quote = 0;
    else if (!Quote && (C == '"' || C == '\''))
      Quote = C;
    else
      Words.back() += C;
  }
  return Words;
}

StringRef optionName(StringRef Word) {
  if (!Word.consume_front("-"))
    return "";
  Word.consume_front("-");
  return Word.split('=').first;
}

static std::vector<std::string> wordsOfVariable(const char *Name) {
  const char *Value = std::getenv(Name);
  return splitWords(Value ? Value : "");
}

NvccWords::NvccWords(ArrayRef<std::string> Arguments) {
  add(wordsOfVariable("NVCC_PREPEND_FLAGS"), 0);
  add(Arguments, 0);
  add(wordsOfVariable("NVCC_APPEND_FLAGS"), 0);
}

void NvccWords::add(ArrayRef<std::string> More, unsigned Depth) {
  // A file that names itself is for nvcc to complain about, like a missing one.
  constexpr unsigned DeepestNesting = 15;
  for (size_t At = 0; At < More.size(); ++At) {
    const StringRef Word = More[At];
    Words.push_back(Word.str());
    if (!is_contained({"optf", "options-file"}, optionName(Word)) ||
        Depth == DeepestNesting)
      continue;
    StringRef Files = Word.split('=').second;
    if (Files.empty() && At + 1 < More.size())
      Files = More[At + 1];
    for (const StringRef File : split(Files, ','))
      if (sys::fs::is_regular_file(File))
        if (const auto Text = expectedToOptional(readFile(File)))
          add(splitWords(*Text), Depth + 1);
  }
}

bool NvccWords::has(std::initializer_list<StringRef> Names) const {
  return any_of(Words, [&](StringRef Word) {
    return is_contained(Names, optionName(Word));
  });
}

} // namespace sdc::driver
