#include "driver/CommandLine.h"

#include "driver/Words.h"
#include "support/Process.h"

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
struct Setting {
  StringLiteral Name, Placeholder, Help;
  std::string CommandLine::*Field;
};
} // namespace

static constexpr Switch Switches[] = {
    {"help", "Print this text", &CommandLine::WantsHelp},
    {"version", "Print sdcopt's version", &CommandLine::WantsVersion},
};

static constexpr Setting Settings[] = {
    {"nvcc", "PATH", "The nvcc to run", &CommandLine::Nvcc},
    {"cache-key", "TEXT", "No effect, but that a compiler cache hashes it",
     &CommandLine::CacheKey},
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
  for (const Setting &Known : Settings)
    Consider(Known.Name);
  constexpr unsigned MostTypos = 3;
  return fail("unknown flag " + Flag +
              (Least <= MostTypos ? "; did you mean " + Nearest + "?"
                                  : "; --sdc-help lists the flags"));
}

static Error needsValue(StringRef Flag, StringRef Placeholder) {
  return fail(Flag + " needs a value: " + Flag + "=" + Placeholder);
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
  for (const Setting &Known : Settings) {
    if (Name != Known.Name)
      continue;
    if (Value.empty())
      return needsValue(Flag, Known.Placeholder);
    Line.*Known.Field = Value.str();
    return Error::success();
  }
  for (const HardenFlag &Known : hardenFlags()) {
    if (Name != Known.Name)
      continue;
    if (Known.Placeholder.empty() && Word != Flag)
      return fail(Flag + " takes no value");
    if (Value.empty() && !Known.Placeholder.empty())
      return needsValue(Flag, Known.Placeholder);
    if (Error Problem = Known.Apply(Line.Options, Value))
      return fail(Flag + ": " + toString(std::move(Problem)));
    Line.OwnFlags.push_back(Word.str());
    if (Known.Placeholder == "FILE" && Name != "report")
      Line.FilesRead.push_back(Value.str());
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
  return Name == "nvcc" ||
         (!HasFileType &&
          (sys::fs::can_execute(Word) || (Name == Word && findProgram(Name))));
}

Expected<CommandLine> parseCommandLine(ArrayRef<std::string> Arguments) {
  CommandLine Line;
  for (const std::string &Word : Arguments) {
    if (isMeantForUs(Word))
      SDC_CHECK(applyFlag(Word, Line));
    else if (Line.NvccArguments.empty() &&
             sys::path::filename(Word) == "ccache")
      Line.Ccache = Word;
    else if (Line.Nvcc.empty() && Line.NvccArguments.empty() &&
             namesCompiler(Word))
      Line.Nvcc = Word;
    else
      Line.NvccArguments.push_back(Word);
  }
  return Line;
}

/// Whether the word Given leaves nothing for Preset to say.
static bool overrides(StringRef Given, StringRef Preset) {
  const auto Name = [](StringRef Word) { return Word.split('=').first; };
  const auto SetsAim = [&](StringRef Word) {
    return Name(Word) == "--sdc-coverage" || Name(Word) == "--sdc-budget";
  };
  return Name(Given) == Name(Preset) ||
         (SetsAim(Preset) && (SetsAim(Given) || Given == "--sdc-policy=full" ||
                              Given == "--sdc-policy=none"));
}

Expected<std::vector<std::string>>
withPresetFlags(ArrayRef<std::string> Arguments, ArrayRef<StringRef> Foreign) {
  const char *Variable = std::getenv(PresetVariable);
  std::vector<std::string> Words;
  for (const std::string &Word : splitWords(Variable ? Variable : "")) {
    if (!StringRef(Word).starts_with(Prefix))
      return fail(Twine(PresetVariable) + " holds '" + Word +
                  "', which is no --sdc- flag");
    if (is_contained(Foreign, StringRef(Word).split('=').first) ||
        any_of(Arguments,
               [&](StringRef Given) { return overrides(Given, Word); }))
      continue;
    if (CommandLine Unused; !StringRef(Word).starts_with("--sdc-ptxas="))
      if (Error Problem = applyFlag(Word, Unused))
        return fail(Twine(PresetVariable) + ": " +
                    toString(std::move(Problem)));
    Words.push_back(Word);
  }
  append_range(Words, Arguments);
  return Words;
}

std::string describeFlag(const Twine &Flag, StringRef Help) {
  return formatv("  {0}\n      {1}\n", (Prefix + Flag).str(), Help);
}

std::string describeCommonFlags() {
  std::string Text;
  for (const HardenFlag &Known : hardenFlags())
    Text += describeFlag(Known.Name + (Known.Placeholder.empty() ? "" : "=") +
                             Known.Placeholder,
                         Known.Help);
  for (const Switch &Known : Switches)
    Text += describeFlag(Known.Name, Known.Help);
  return Text;
}

std::string helpText() {
  std::string Text =
      "usage: sdcopt [--sdc-*] [ccache] [/path/to/nvcc] NVCC-ARGUMENTS\n\n"
      "Compiles as nvcc does, and hardens each kernel against silent data\n"
      "corruption. These flags may stand anywhere, or in SDCOPT_FLAGS; all\n"
      "others are nvcc's.\n\n" +
      describeCommonFlags();
  for (const Setting &Known : Settings)
    Text += describeFlag(Known.Name + "=" + Known.Placeholder, Known.Help);
  return Text;
}

} // namespace sdc::driver
