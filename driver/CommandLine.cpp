#include "driver/CommandLine.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace sdc::driver {

static constexpr StringLiteral Prefix = "--sdc-";

namespace {
struct Switch {
  StringLiteral Name, Help;
  bool CommandLine::*Field;
};
} // namespace

static constexpr Switch Switches[] = {
    {"help", "Print this text", &CommandLine::WantsHelp},
    {"version", "Print sdcopt's version", &CommandLine::WantsVersion},
};

static Error unknownFlag(StringRef Flag) {
  std::string Nearest;
  unsigned Least = ~0U;
  const auto Consider = [&](StringRef Name) {
    std::string Known = (Prefix + Name).str();
    if (const unsigned Distance = Flag.edit_distance(Known); Distance < Least) {
      Least = Distance;
      Nearest = std::move(Known);
    }
  };
  for (const HardenFlag &Known : hardenFlags())
    Consider(Known.Name);
  for (const Switch &Known : Switches)
    Consider(Known.Name);
  constexpr unsigned MostTypos = 3;
  return fail("unknown flag " + Flag +
              (Least <= MostTypos ? "; did you mean " + Nearest + "?"
                                  : "; --sdc-help lists the flags"));
}

static Error applyFlag(StringRef Word, CommandLine &Line) {
  const auto [Flag, Value] = Word.split('=');
  StringRef Name = Flag;
  if (!Name.consume_front(Prefix))
    return unknownFlag(Flag);
  for (const Switch &Known : Switches) {
    if (Name != Known.Name)
      continue;
    if (Word != Flag)
      return fail(Flag + " takes no value");
    Line.*Known.Field = true;
    return Error::success();
  }
  for (const HardenFlag &Known : hardenFlags()) {
    if (Name != Known.Name)
      continue;
    if (Value.empty())
      return fail(Flag + " needs a value: " + Flag + "=" + Known.Placeholder);
    if (Error Problem = Known.Apply(Line.Options, Value))
      return fail(Flag + ": " + toString(std::move(Problem)));
    Line.OwnFlags.push_back(Word.str());
    return Error::success();
  }
  return unknownFlag(Flag);
}

// Near misses count, or nvcc might forward them to the host compiler.
static bool isMeantForUs(StringRef Word) {
  return Word.starts_with("--sdc") || Word.starts_with("-sdc-");
}

static bool namesCompiler(StringRef Word) {
  const StringRef Name = sys::path::filename(Word);
  if (Word.starts_with("-") || !Name.starts_with("nvcc"))
    return false;
  // nvcc-12.4 may be a compiler, but nvcc_test.cu is not, whatever its mode.
  const bool HasFileType = sys::path::extension(Name).find_first_not_of(
                               ".0123456789") != StringRef::npos;
  return Name == "nvcc" || (!HasFileType && sys::fs::can_execute(Word));
}

Expected<CommandLine> parseCommandLine(ArrayRef<std::string> Arguments) {
  CommandLine Line;
  for (const std::string &Word : Arguments) {
    if (isMeantForUs(Word))
      SDC_CHECK(applyFlag(Word, Line));
    else if (Line.Nvcc.empty() && Line.NvccArguments.empty() &&
             namesCompiler(Word))
      Line.Nvcc = Word;
    else
      Line.NvccArguments.push_back(Word);
  }
  return Line;
}

std::string helpText() {
  std::string Text =
      "usage: sdcopt [--sdc-*] [/path/to/nvcc] NVCC-ARGUMENTS\n\n"
      "Compiles as nvcc does, and hardens each kernel against silent data\n"
      "corruption. These flags may stand anywhere; all others are nvcc's.\n\n";
  const auto Describe = [&](const Twine &Flag, StringRef Help) {
    Text += formatv("  {0}\n      {1}\n", (Prefix + Flag).str(), Help);
  };
  for (const HardenFlag &Known : hardenFlags())
    Describe(Known.Name + "=" + Known.Placeholder, Known.Help);
  for (const Switch &Known : Switches)
    Describe(Known.Name, Known.Help);
  return Text;
}

} // namespace sdc::driver
