// Changes whole words and lines. Changes of bytes alone seldom get text past
// its parser, to the code that trusts it.
#include "llvm/ADT/StringRef.h"

#include <random>
#include <string>

using namespace llvm;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(char *Data, size_t Size, size_t Room);

/// The longest run at or after From that has none of Ends.
static StringRef runAt(StringRef Text, size_t From, StringRef Ends) {
  const size_t Inside = Text.find_first_not_of(Ends, From);
  if (Inside == StringRef::npos)
    return Text.take_back(0);
  return Text.slice(Text.find_last_of(Ends, Inside) + 1,
                    Text.find_first_of(Ends, Inside));
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerCustomMutator(char *Data, size_t Size, size_t Room,
                                          unsigned Seed) {
  static constexpr StringRef Extremes[] = {
      "0",  "-1",   "4294967295", "18446744073709551615", "1e308", "null", "[]",
      "{}", "\"\"", "\"-1\""};
  std::minstd_rand Random(Seed);
  if (Size == 0 || Random() % 4 == 0)
    return LLVMFuzzerMutate(Data, Size, Room);

  const StringRef Text(Data, Size);
  const StringRef Ends = Random() % 4 ? " \t\n,;:()[]{}" : "\n";
  const StringRef Old = runAt(Text, Random() % Size, Ends),
                  Other = runAt(Text, Random() % Size, Ends);
  StringRef Before = Text.take_front(Old.data() - Data);
  const StringRef After = Text.drop_front(Before.size() + Old.size());
  std::string New;
  switch (Random() % 4) {
  case 0:
    Before = Before.rtrim(", ");
    break;
  case 1:
    New = Old.str() + (Ends == "\n" ? "\n" : ",") + Other.str();
    break;
  case 2:
    New = Extremes[Random() % std::size(Extremes)];
    break;
  default:
    New = Other;
  }
  return (Before.str() + New + After.str()).copy(Data, Room);
}
