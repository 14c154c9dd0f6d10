#include "driver/StandIn.h"

#include "driver/Freshness.h"
#include "driver/ReportFiles.h"
#include "driver/Supervisor.h"
#include "passes/Harden.h"
#include "support/Files.h"
#include "support/Toolkit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <cstdlib>

using namespace llvm;

namespace sdc::driver {

namespace {
struct Settings {
  /// Its NvccArguments are ptxas's.
  CommandLine Line;
  std::string Ptxas;
};

struct PtxasCall {
  std::string Input, Output = "elf.o", Architecture;
  std::vector<std::string> Flags;
};
} // namespace

static Expected<Settings> readSettings(ArrayRef<std::string> Arguments) {
  SDC_TRY(Given, withPresetFlags(Arguments));

  // Triton has whole warps load a value that one of them then overwrites, and
  // Inductor passes one tensor as both input and output.
  std::vector<std::string> Words = {"--sdc-races=any"};
  std::string Ptxas;
  for (StringRef Word : Given) {
    if (Word.consume_front("--sdc-ptxas="))
      Ptxas = Word.str();
    else
      Words.push_back(Word.str());
  }
  SDC_TRY(Line, parseCommandLine(Words));
  if (!Line.Nvcc.empty())
    return fail("no nvcc is run here; --sdc-ptxas names the real ptxas");
  return Settings{std::move(Line), Ptxas};
}

static Expected<std::string> realPtxas(const Settings &Given) {
  SDC_TRY(Path, Given.Ptxas.empty() ? findCudaTool("ptxas") : Given.Ptxas);
  if (sys::fs::equivalent(findProgram(Path).value_or(Path), executablePath()))
    return fail(Path + " is sdcopt-ptxas; name the real one by --sdc-ptxas");
  return Path;
}

static Expected<PtxasCall> parseCall(ArrayRef<std::string> Words) {
  PtxasCall Call;
  for (size_t At = 0; At < Words.size(); ++At) {
    const StringRef Word = Words[At], Name = optionName(Word);
    if (is_contained({"optf", "options-file", "ias", "input-as-string"}, Name))
      return fail(Word.split('=').first +
                  " is not supported: name the PTX file on the command line");
    std::string *Field = is_contained({"o", "output-file"}, Name) ? &Call.Output
                         : is_contained({"arch", "gpu-name"}, Name)
                             ? &Call.Architecture
                             : nullptr;
    // No other flag's value is a path, so a word like this is an input.
    const bool IsInput =
        Word == "-" || (Name.empty() && (Word.contains('/') ||
                                         sys::path::extension(Word) == ".ptx" ||
                                         sys::path::extension(Word) == ".s"));
    if (Field && Word.contains('='))
      *Field = Word.split('=').second.str();
    else if (Field && ++At < Words.size())
      *Field = Words[At];
    else if (Field)
      return fail(Word + " needs a value");
    else if (!IsInput)
      Call.Flags.push_back(Word.str());
    else if (Call.Input.empty())
      Call.Input = Word == "-" ? "/dev/stdin" : Word.str();
    else
      return fail("one PTX file at a time: " + Call.Input + " and " + Word);
  }
  if (Call.Input.empty())
    return fail("no input: its name must end in .ptx or .s, or hold a slash");
  return Call;
}

/// The input is a temporary file, whose name would differ in each build.
static std::string sourceOf(StringRef Ptx, StringRef Input) {
  const StringRef Line = Ptx.split("\t.file\t1 ").second.split('\n').first;
  if (const StringRef Named = Line.split('"').second.split('"').first;
      !Named.empty())
    return Named.str();
  // clang calls it SOURCE-sm_90-RANDOM.s.
  return sys::path::filename(Input).rsplit("-sm_").first.str();
}

static Expected<int> assemble(const Settings &Given, const PtxasCall &Call,
                              Diagnose Tell) {
  SDC_TRY(Ptxas, realPtxas(Given));
  SDC_CHECK(refuseOverwrite({Call.Output, Given.Line.Options.ReportPath},
                            {Call.Input, Given.Line.Options.ModelPath,
                             Given.Line.Options.ProfilePath}));
  SDC_TRY(Ptx, readFile(Call.Input));
  BuildContext Build{Call.Input, sourceOf(Ptx, Call.Input), Ptxas};
  Build.PtxasFlags = Call.Flags;
  if (StringRef(Call.Architecture).starts_with("sm_"))
    Build.Architectures = {Call.Architecture};

  Supervisor Watch;
  SDC_TRY(Result, harden(Ptx, Given.Line.Options, Build));
  if (const auto Unmatched =
          warnOfUnmatchedInclude(Given.Line.Options, Result.Functions))
    Result.Warnings.push_back(*Unmatched);
  for (const std::string &Warning : Result.Warnings)
    Tell(Severity::Warning, Warning);
  std::string Cubin;
  if (const auto Made = Result.Cubins.find(Call.Architecture);
      Made != Result.Cubins.end()) {
    errs() << Made->second.Messages;
    Cubin = Made->second.Image;
  } else {
    SDC_TRY(Scratch, ScratchFolder::create());
    const std::string In = Scratch.file("hardened.ptx"),
                      Out = Scratch.file("hardened.cubin");
    SDC_CHECK(writeFile(In, Result.Ptx));
    Command Real{{Ptxas, In, "-o", Out}};
    append_range(Real.Arguments, Call.Flags);
    if (!Call.Architecture.empty())
      Real.Arguments.push_back("-arch=" + Call.Architecture);
    SDC_TRY(Status, Watch.run(Real, nullptr));
    if (Status)
      return Status;
    // For a virtual architecture, ptxas only checks the module.
    if (sys::fs::exists(Out))
      SDC_CHECK(readFile(Out).moveInto(Cubin));
  }
  // A job compiles many modules from one source, with the same flags.
  SDC_CHECK(
      saveReport(Given.Line.Options.ReportPath, Result.Functions, Result.Ptx));
  if (!Cubin.empty())
    SDC_CHECK(writeFile(Call.Output, Cubin));
  return 0;
}

/// ptxas's text, and a line that changes with all that our output depends on.
/// Triton hashes both into the keys of its cache.
static Expected<std::string> versionText(ArrayRef<std::string> Arguments) {
  SDC_TRY(Given, readSettings(Arguments));
  SDC_TRY(Ptxas, realPtxas(Given));
  SDC_TRY(Ran, capture({{Ptxas, "--version"}}));
  if (Ran.Status)
    return fail(Ptxas + " --version fails: " + Ran.Errors);
  std::string Key = stampOf(executablePath()) + Given.Line.CacheKey +
                    join(Given.Line.OwnFlags, "\n");
  for (const std::string &File : Given.Line.FilesRead) {
    SDC_TRY(Digest, digestOf(File));
    Key += Digest;
  }
  return Ran.Output + "sdcopt " SDCOPT_VERSION ", settings " +
         utohexstr(xxh3_64bits(Key)) + "\n";
}

// If this fails, or names no release, Triton falls back on its own ptxas
// without a word. So a mistake is only shown here, and stops the first compile.
static void printVersion(ArrayRef<std::string> Arguments) {
  Expected<std::string> Text = versionText(Arguments);
  outs() << (Text ? *Text
                  : "sdcopt-ptxas cannot compile, and poses as release 12.8: " +
                        toString(Text.takeError()) + "\n");
}

static std::string standInHelp() {
  return "usage: sdcopt-ptxas [--sdc-*] PTXAS-ARGUMENTS\n\n"
         "Assembles as ptxas does, and hardens each kernel against silent\n"
         "data corruption. These flags may also stand in SDCOPT_FLAGS. Here\n"
         "--sdc-races=any is the default.\n\n" +
         describeCommonFlags() + describeFlag("ptxas=PATH", "The ptxas to run");
}

Expected<int> standInForPtxas(ArrayRef<std::string> Arguments, Diagnose Tell) {
  const auto Has = [&](std::initializer_list<StringRef> Names) {
    return any_of(Arguments, [&](StringRef Word) {
      return is_contained(Names, optionName(Word));
    });
  };
  if (Has({"V", "version"})) {
    printVersion(Arguments);
    return 0;
  }
  SDC_TRY(Given, readSettings(Arguments));
  if (Given.Line.WantsHelp || Given.Line.WantsVersion) {
    outs() << (Given.Line.WantsHelp ? standInHelp()
                                    : "sdcopt " SDCOPT_VERSION "\n");
    return 0;
  }
  if (Has({"h", "help"})) {
    SDC_TRY(Ptxas, realPtxas(Given));
    return become({findProgram(Ptxas).value_or(Ptxas), "--help"});
  }
  SDC_TRY(Call, parseCall(Given.Line.NvccArguments));
  return assemble(Given, Call, Tell);
}

} // namespace sdc::driver
