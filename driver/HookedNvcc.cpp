#include "driver/HookedNvcc.h"

#include "driver/Hooks.h"
#include "driver/Links.h"
#include "support/Files.h"

#include "llvm/Support/FormatVariadic.h"

#include <cstdlib>
#include <filesystem>

using namespace llvm;

namespace sdc::driver {

/// What nvcc looks for beside itself, whatever its profile says.
static constexpr StringLiteral Neighbours[] = {
    "nvcc", "crt", "__nvcc_device_query", "../targets"};

static std::string privateBin(const Job &Work) { return Work.Folder + "/bin"; }

// nvcc compiles crt/link.stub from beside itself, and -g records that path.
static bool debugsLinkStub(const Plan &Steps) {
  return any_of(Steps.Steps, [](const Step &S) {
    const bool IsGccOrClang = !StringRef(S.Tool).starts_with("nvc");
    return IsGccOrClang && S.has("-g") &&
           any_of(S.Arguments,
                  [](StringRef Word) { return Word.ends_with("link.stub"); });
  });
}

// The profile overrides the environment, so this nvcc gets one of its own: the
// real text, whatever its layout, evaluated as if it lay in the real folder.
static Expected<Command> withPrivateProfile(const Job &Work,
                                            const std::string &Hooks) {
  const std::string Here = Work.Steps.variable("_HERE_");
  const std::string Bin = privateBin(Work);
  SDC_CHECK(makeFolder(Bin));
  for (const StringRef Name : Neighbours)
    if (const std::string Real = (Here + "/" + Name).str();
        sys::fs::exists(Real))
      SDC_CHECK(
          makeLink(std::filesystem::absolute(Real).string(), Bin + "/" + Name));

  SDC_TRY(Real, readFile(Here + "/nvcc.profile"));
  // Paths come through the environment, since a profile has no quoting.
  std::string Profile = formatv("_HERE_ = $(SDCOPT_HERE)\n"
                                "_THERE_ = $(SDCOPT_HERE)\n"
                                "{0}\n"
                                "CICC_PATH = $(SDCOPT_HOOKS)\n"
                                "PATH += $(SDCOPT_HOOKS):\n",
                                Real);
  if (debugsLinkStub(Work.Steps))
    Profile += "INCLUDES += \"-fdebug-prefix-map=$(SDCOPT_BIN)="
               "$(SDCOPT_HERE)\" $(_SPACE_)\n";
  SDC_CHECK(writeFile(Bin + "/nvcc.profile", Profile));
  return Command{
      {Bin + "/nvcc"},
      {{"SDCOPT_HERE", Here}, {"SDCOPT_BIN", Bin}, {"SDCOPT_HOOKS", Hooks}}};
}

// A wrapper may add options, so it must run, and it picks the nvcc. That nvcc
// is told to skip its profile, and is given what the profile would have set.
static Command withoutProfile(const Job &Work, const std::string &Nvcc,
                              const std::string &Hooks) {
  Command Run{{Nvcc}, Work.Steps.Variables};
  // A wrapper may pass flags that it does not know to the host compiler, or set
  // one of these itself.
  for (const char *Variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    const char *Flags = std::getenv(Variable);
    Run.Environment[Variable] =
        std::string(Flags ? Flags : "") + " --dont-use-profile";
  }
  const char *Inherited = std::getenv("PATH");
  Run.Environment.try_emplace("PATH", Inherited ? Inherited : "");
  Run.Environment["PATH"].insert(0, Hooks + ":");
  Run.Environment["CICC_PATH"] = Hooks;
  // A cache behind us cannot see our flags, and would return plain objects.
  Run.Environment["CCACHE_DISABLE"] = "1";
  return Run;
}

Expected<Command> hookedNvcc(const Job &Work, const std::string &Nvcc,
                             bool UsesProfile) {
  SDC_TRY(Hooks, installHooks(Work));
  const bool IsWrapper =
      !sys::fs::equivalent(Nvcc, Work.Steps.variable("_HERE_") + "/nvcc");
  SDC_TRY(Run, UsesProfile && !IsWrapper
                   ? withPrivateProfile(Work, Hooks)
                   : Expected<Command>(withoutProfile(Work, Nvcc, Hooks)));
  Run.Environment[JobVariable] = Work.Folder;
  return Run;
}

std::string VerboseFilter::operator()(StringRef Line) {
  if (setsVariable(Line))
    return std::exchange(ShowedVariables, true) ? "" : Work.Steps.VariableLines;
  std::string Text = Line.str();
  const std::string Bin = privateBin(Work);
  if (const size_t At = Text.rfind(Bin + "/"); At != std::string::npos)
    Text.replace(At, Bin.size(), Work.Steps.variable("_HERE_"));
  return Text;
}

} // namespace sdc::driver
