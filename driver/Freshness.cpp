#include "driver/Freshness.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SHA256.h"

#include <chrono>
#include <cstdlib>

using namespace llvm;

namespace sdc::driver {

Expected<std::string> digestOf(StringRef File) {
  SDC_TRY(Bytes, readFile(File));
  return toHex(SHA256::hash(arrayRefFromStringRef(Bytes)));
}

std::string stampOf(StringRef Program) {
  sys::fs::file_status Status;
  if (sys::fs::status(Program, Status))
    return "absent";
  return utostr(Status.getSize()) + "-" +
         itostr(sys::toTimeT(Status.getLastModificationTime()));
}

static std::string quoteForMake(StringRef Path) {
  std::string Quoted;
  for (const char C : Path) {
    if (C == ' ' || C == '#' || C == '$')
      Quoted += C == '$' ? '$' : '\\';
    Quoted += C;
  }
  return Quoted;
}

std::string withPrerequisites(StringRef Rules, ArrayRef<std::string> Files) {
  size_t End = Rules.find('\n');
  while (End != StringRef::npos && Rules.take_front(End).ends_with("\\"))
    End = Rules.find('\n', End + 1);
  // Under -MP, rules without prerequisites follow.
  const StringRef Rest = Rules.substr(End);
  const bool WantsEmptyRules = Rest.rtrim().ends_with(":");
  std::string First = Rules.take_front(End).str(), Last;
  for (const std::string &File : Files) {
    First += " \\\n    " + quoteForMake(File);
    if (WantsEmptyRules)
      Last += "\n" + quoteForMake(File) + ":\n";
  }
  return First + Rest.str() + Last;
}

Error addToDependencyFiles(const Plan &Steps, ArrayRef<std::string> Files) {
  for (const std::string &Path : Steps.DependencyFiles) {
    if (Files.empty() || Path == "-" || !sys::fs::is_regular_file(Path))
      continue;
    SDC_TRY(Rules, readFile(Path));
    SDC_CHECK(writeFile(Path, withPrerequisites(Rules, Files)));
  }
  return Error::success();
}

// ccache hashes preprocessed text, and each file that a line marker there
// names.
static Expected<std::string> notesForCcache(const CommandLine &Line) {
  std::string Notes;
  raw_string_ostream Out(Notes);
  for (const std::string &File : Line.FilesRead) {
    SDC_TRY(Digest, digestOf(File));
    Out << "# 1 \"";
    Out.write_escaped(File) << "\"\n/* sdcopt reads " << Digest << " */\n";
  }
  // A hit would not write the report. A file that is missing turns off ccache's
  // direct mode, and a name that never recurs defeats the other.
  if (!Line.Options.ReportPath.empty())
    Out << "# 1 \"/dev/null/sdcopt-writes-a-report-"
        << std::chrono::system_clock::now().time_since_epoch().count()
        << "\"\n";
  return Notes;
}

Expected<int> runWithoutDeviceCode(const Command &Nvcc, const CommandLine &Line,
                                   const NvccWords &Words, const Plan &Steps,
                                   Supervisor &Watch) {
  std::string Notes;
  if (Words.has({"E", "preprocess"}) && !Steps.Steps.empty())
    SDC_CHECK(notesForCcache(Line).moveInto(Notes));
  if (!Line.FilesRead.empty() && is_contained(Steps.DependencyFiles, "-")) {
    SDC_TRY(Ran, capture(Nvcc));
    errs() << Ran.Errors;
    outs() << (Ran.Status ? Ran.Output
                          : withPrerequisites(Ran.Output, Line.FilesRead));
    return Ran.Status;
  }
  SDC_TRY(Status, Watch.run(Nvcc, nullptr));
  if (Status)
    return Status;
  SDC_CHECK(addToDependencyFiles(Steps, Line.FilesRead));
  if (!Notes.empty()) {
    const auto Last = find_if(reverse(Steps.Steps),
                              [](const Step &S) { return S.has("-E"); });
    const std::string Output =
        Last == Steps.Steps.rend() ? "" : Last->valueOf("-o");
    SDC_CHECK(appendToFile(Output.empty() ? "-" : Output, Notes));
  }
  return 0;
}

Error becomeCcache(const CommandLine &Line) {
  const std::optional<std::string> Ccache = findProgram(Line.Ccache);
  if (!Ccache)
    return fail("cannot find " + Line.Ccache);
  // ccache would take nvcc's path for an input, and watches only our own file.
  const std::string Nvcc =
      findProgram(Line.Nvcc.empty() ? "nvcc" : Line.Nvcc).value_or("");
  std::vector<std::string> Words = {*Ccache, executablePath(),
                                    "--sdc-cache-key=" + Line.CacheKey +
                                        stampOf(Nvcc)};
  if (!Line.Nvcc.empty())
    Words.push_back("--sdc-nvcc=" + Line.Nvcc);
  append_range(Words, Line.OwnFlags);
  append_range(Words, Line.NvccArguments);
  // Otherwise it does not look into options files, or at the host compiler.
  setenv("CCACHE_COMPILERTYPE", "nvcc", 1);
  return become(std::move(Words));
}

} // namespace sdc::driver
