#include "driver/Nvcc.h"

#include "support/Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cstdlib>
#include <fcntl.h>
#include <unistd.h>

using namespace llvm;

namespace sdc::driver {

static constexpr char ProbeVariable[] = "SDCOPT_PROBE";

bool isProbedAsNvcc() { return std::getenv(ProbeVariable) != nullptr; }

static std::vector<std::string> candidates(StringRef Named) {
  std::vector<std::string> Paths;
  if (Named.contains('/') || (!Named.empty() && Named != "nvcc"))
    Paths.push_back(Named.contains('/') ? Named.str()
                    : sys::fs::can_execute(Named)
                        ? "./" + Named.str()
                        : findProgram(Named).value_or(""));
  if (const char *Search = std::getenv("PATH"))
    for (const StringRef Folder : split(Search, ':'))
      Paths.push_back(((Folder.empty() ? "." : Folder) + "/nvcc").str());
  for (const char *Variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const char *Toolkit = std::getenv(Variable))
      Paths.push_back(std::string(Toolkit) + "/bin/nvcc");
  Paths.emplace_back("/usr/local/cuda/bin/nvcc");
  return Paths;
}

/// conda puts ccache into the folder of nvcc and its profile.
static bool hasProfile(StringRef Program) {
  return sys::path::filename(Program) != "ccache" &&
         sys::fs::exists(sys::path::parent_path(Program) + "/nvcc.profile");
}

// nvcc looks for its profile beside the name it was called by, so it fails when
// called through a link. Other links, such as ccache's, need that name.
static std::string besideItsProfile(const std::string &Path) {
  SmallString<128> Real;
  if (!hasProfile(Path) && !sys::fs::real_path(Path, Real) && hasProfile(Real))
    return Real.str().str();
  return Path;
}

static Expected<Captured> dryRun(const std::string &Path,
                                 const CommandLine &Line,
                                 const NvccWords &Words) {
  // A ccache that poses as nvcc would store an old object as this run's result.
  Command Probe{{Path, "--dryrun"},
                {{ProbeVariable, "1"}, {"CCACHE_DISABLE", "1"}}};
  append_range(Probe.Arguments, Line.NvccArguments);
  // Even a dry run appends its timings to the user's table.
  if (Words.has({"time"}))
    Probe.Arguments.emplace_back("--time=/dev/null");
  // A source on standard input must still be there for the real run.
  Probe.Input = open("/dev/null", O_RDONLY | O_CLOEXEC);
  const scope_exit Close([&] { close(Probe.Input); });
  SDC_TRY(Ran, capture(Probe));
  // Under --threads, CUDA 12.0 reads the output of steps that it did not run.
  if (!Ran.Status ||
      !StringRef(Ran.Errors).contains("Could not open input file"))
    return Ran;
  const char *Last = std::getenv("NVCC_APPEND_FLAGS");
  Probe.Environment["NVCC_APPEND_FLAGS"] =
      std::string(Last ? Last : "") + " --threads=1";
  return capture(Probe);
}

Expected<Nvcc> findNvcc(const CommandLine &Line, const NvccWords &Words) {
  if (StringRef(Line.Nvcc).contains('/') && !sys::fs::can_execute(Line.Nvcc))
    return fail("cannot run " + Line.Nvcc + ": no such program");
  const std::string Self = executablePath();
  for (const std::string &Candidate : candidates(Line.Nvcc)) {
    if (!sys::fs::can_execute(Candidate) ||
        sys::fs::equivalent(Candidate, Self))
      continue;
    const std::string Path = besideItsProfile(Candidate);
    SDC_TRY(DryRun, dryRun(Path, Line, Words));
    if (DryRun.Status != ProbedStatus)
      return Nvcc{Path, std::move(DryRun)};
  }
  return fail("cannot find nvcc: put it in PATH, set CUDA_HOME, or name it "
              "first, as in `sdcopt /path/to/nvcc ...`");
}

} // namespace sdc::driver
