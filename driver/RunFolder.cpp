#include "driver/RunFolder.h"

#include "driver/Freshness.h"
#include "driver/Links.h"
#include "jit/Protocol.h"
#include "support/Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <filesystem>

using namespace llvm;

namespace sdc::driver {

static Expected<std::string> cacheHome() {
  if (const char *Given = std::getenv("SDCOPT_CACHE_DIR"); Given && *Given)
    return std::filesystem::absolute(Given).lexically_normal();
  SmallString<128> Home;
  if (!sys::path::cache_directory(Home))
    return fail("there is no home folder for the cache; set SDCOPT_CACHE_DIR");
  return (Home + "/sdcopt").str();
}

/// They hold in whichever folder the program works.
static std::vector<std::string> lastingFlags(const PtxasSettings &Given) {
  std::vector<std::string> Flags;
  // The first is the default for races, which every reading adds.
  for (const StringRef Flag : drop_begin(Given.Line.OwnFlags)) {
    const auto [Name, Value] = Flag.split('=');
    const bool NamesFile =
        Name == "--sdc-report" || is_contained(Given.Line.FilesRead, Value);
    Flags.push_back(NamesFile
                        ? Name.str() + "=" +
                              std::filesystem::absolute(Value.str()).string()
                        : Flag.str());
  }
  if (!Given.Ptxas.empty())
    Flags.push_back("--sdc-ptxas=" + Given.Ptxas);
  return Flags;
}

static std::string linkToReal(StringRef StandIn) {
  return ("real-" + sys::path::filename(StandIn)).str();
}

/// Links to all that From holds, but Own.
static Error mirrorFolder(const std::filesystem::path &From,
                          const std::string &To, StringRef Own) {
  SDC_CHECK(makeFolder(To));
  std::error_code Ignored;
  for (const auto &Entry : std::filesystem::directory_iterator(From, Ignored))
    if (const std::string Name = Entry.path().filename(); Name != Own)
      SDC_CHECK(makeLink(Entry.path().string(), To + "/" + Name));
  return Error::success();
}

static Error furnish(const RunFolder &New, const std::string &Tool,
                     const std::string &Flags,
                     const std::map<std::string, std::string> &Ptxases) {
  SDC_CHECK(writeFile(New.file("flags"), Flags));
  SDC_CHECK(makeLink(Tool, New.file(jit::LibraryStandIn)));
  for (const auto &[StandIn, Real] : Ptxases) {
    // XLA takes libdevice and nvlink from the same toolkit.
    if (const auto Bin = std::filesystem::path(Real).parent_path();
        StandIn == XlaStandIn) {
      SDC_CHECK(mirrorFolder(Bin.parent_path(), New.file("xla"), "bin"));
      SDC_CHECK(mirrorFolder(Bin, New.file("xla/bin"), "ptxas"));
    }
    SDC_CHECK(makeLink(Real, New.file(linkToReal(StandIn))));
    if (StandIn != InductorStandIn)
      SDC_CHECK(makeLink(Tool, New.file(StandIn)));
  }
  return Error::success();
}

/// The ranks of a job may all start at once, so it appears whole.
static Error publishFolder(const RunFolder &Made,
                           function_ref<Error(const RunFolder &)> Furnish) {
  SmallString<128> Draft;
  sys::fs::createUniquePath(Made.Path + ".%%%%%%%%", Draft, false);
  const scope_exit Remove([&] {
    std::error_code Ignored;
    std::filesystem::remove_all(Draft.c_str(), Ignored);
  });
  SDC_CHECK(makeFolder(Draft));
  SDC_CHECK(Furnish({Draft.c_str()}));
  if (const std::error_code Code = sys::fs::rename(Draft, Made.Path);
      Code && !sys::fs::exists(Made.file("flags")))
    return fail(Made.Path + ": cannot create: " + Code.message());
  return Error::success();
}

Expected<RunFolder>
RunFolder::create(const PtxasSettings &Given,
                  const std::map<std::string, std::string> &Ptxases) {
  const std::string Tool =
      (sys::path::parent_path(executablePath()) + "/sdcopt-ptxas").str();
  if (!sys::fs::can_execute(Tool))
    return fail(Tool + " is missing; it is part of sdcopt");
  const std::string Flags = join(lastingFlags(Given), "\n");
  std::string Key =
      Tool + stampOf(Tool) + Flags + Given.Line.CacheKey + stampOf(Given.Ptxas);
  for (const std::string &File : Given.Line.FilesRead) {
    SDC_TRY(Digest, digestOf(File));
    Key += Digest;
  }
  for (const auto &[StandIn, Real] : Ptxases)
    Key += StandIn + Real + stampOf(Real);
  SDC_TRY(Home, cacheHome());
  const RunFolder Made{std::filesystem::path(Home) /
                       utohexstr(xxh3_64bits(Key), true, 16)};
  if (!sys::fs::exists(Made.file("flags")))
    if (Error Problem = publishFolder(Made, [&](const RunFolder &Draft) {
          return furnish(Draft, Tool, Flags, Ptxases);
        }))
      return fail(toString(std::move(Problem)) +
                  "; SDCOPT_CACHE_DIR can name another cache");
  return Made;
}

std::string RunFolder::key() const { return sys::path::filename(Path).str(); }

std::string RunFolder::realPtxas(StringRef StandIn) const {
  std::error_code Ignored;
  return std::filesystem::read_symlink(file(linkToReal(StandIn)), Ignored);
}

Expected<PtxasSettings> RunFolder::settings() const {
  SDC_TRY(Text, readFile(file("flags")));
  SmallVector<StringRef> Flags;
  SplitString(Text, Flags, "\n");
  // The key stands for these alone.
  unsetenv(PresetVariable);
  return readPtxasSettings(
      std::vector<std::string>(Flags.begin(), Flags.end()));
}

} // namespace sdc::driver
