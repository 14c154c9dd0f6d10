#include "driver/StandIn.h"

#include "driver/Freshness.h"
#include "driver/PtxasCall.h"
#include "driver/ReportFiles.h"
#include "driver/Supervisor.h"
#include "passes/Harden.h"
#include "support/Files.h"
#include "support/Toolkit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

#include <cstdlib>

using namespace llvm;

namespace sdc::driver {

static Expected<std::string> realPtxas(const PtxasSettings &Given) {
  SDC_TRY(Path, Given.Ptxas.empty() ? findCudaTool("ptxas") : Given.Ptxas);
  if (sys::fs::equivalent(findProgram(Path).value_or(Path), executablePath()))
    return fail(Path + " is sdcopt-ptxas; name the real one by --sdc-ptxas");
  return Path;
}

static Expected<int> assemble(const PtxasSettings &Given, const PtxasCall &Call,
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
  SDC_TRY(Given, readPtxasSettings(Arguments));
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
  SDC_TRY(Given, readPtxasSettings(Arguments));
  if (Given.Line.WantsHelp || Given.Line.WantsVersion) {
    outs() << (Given.Line.WantsHelp ? standInHelp()
                                    : "sdcopt " SDCOPT_VERSION "\n");
    return 0;
  }
  if (Has({"h", "help"})) {
    SDC_TRY(Ptxas, realPtxas(Given));
    return become({findProgram(Ptxas).value_or(Ptxas), "--help"});
  }
  SDC_TRY(Call, parsePtxasCall(Given.Line.NvccArguments));
  return assemble(Given, Call, Tell);
}

} // namespace sdc::driver
