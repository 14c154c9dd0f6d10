#include "driver/RunEnvironment.h"

#include "driver/ReportFiles.h"
#include "driver/RunFolder.h"
#include "jit/Protocol.h"
#include "support/Files.h"
#include "support/Process.h"
#include "support/Toolkit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <filesystem>

using namespace llvm;

namespace sdc::driver {

using Variables = std::map<std::string, std::string>;

static std::string valueOf(const std::string &Variable) {
  const char *Value = std::getenv(Variable.c_str());
  return Value ? Value : "";
}

/// Each value that a run sets holds its key, and the user's own is kept aside.
static constexpr char KeptPrefix[] = "SDCOPT_PLAIN_";

static std::string plainValueOf(const std::string &Variable) {
  const std::string Outer = RunFolder{valueOf(jit::FolderVariable)}.key();
  return !Outer.empty() && StringRef(valueOf(Variable)).contains(Outer)
             ? valueOf(KeptPrefix + Variable)
             : valueOf(Variable);
}

std::vector<std::string> packageFolders(ArrayRef<std::string> Command) {
  std::optional<std::string> Python;
  for (const std::string &Word : Command)
    if (!Python && sys::path::filename(Word).rtrim(".0123456789") == "python")
      Python = findProgram(Word);
  // Such as torchrun, which stands beside its interpreter.
  const std::string Program = findProgram(Command.front()).value_or("");
  if (!Python && StringRef(Program).contains('/') &&
      !StringRef(Program).starts_with("/usr/") &&
      !StringRef(Program).starts_with("/bin/"))
    Python = findProgram("python3", {sys::path::parent_path(Program).str()});
  const auto Ran = expectedToOptional(
      capture({{Python.value_or("python3"), "-c",
                "import sys; print(*sys.path, sep='\\n')"}}));
  SmallVector<StringRef> Lines;
  if (Ran)
    SplitString(Ran->Output, Lines, "\n");
  return {Lines.begin(), Lines.end()};
}

/// Empty if no folder has it.
static std::string findInPackages(ArrayRef<std::string> Folders,
                                  StringRef Name) {
  for (const std::string &Folder : Folders)
    if (sys::fs::exists(Folder + "/" + Name))
      return std::filesystem::absolute(Folder + "/" + Name.str());
  return "";
}

/// Empty unless it is a ptxas that can be run, and none of ours.
static std::string usablePtxas(const std::string &Name) {
  const std::string Path = Name.empty() ? "" : findProgram(Name).value_or("");
  std::error_code Code;
  return !sys::fs::can_execute(Path) ||
                 std::filesystem::canonical(Path, Code).filename() ==
                     "sdcopt-ptxas"
             ? ""
             : std::filesystem::absolute(Path).string();
}

/// The one that each compiler would run by itself, which gives its usual bits.
static Variables findPtxases(ArrayRef<std::string> Folders) {
  Variables Found;
  const auto Take = [&](const char *StandIn, ArrayRef<std::string> Choices) {
    for (const std::string &Choice : Choices)
      if (const std::string Path = usablePtxas(Choice); !Path.empty())
        Found.try_emplace(StandIn, Path);
  };
  const auto Packaged = [&](StringRef Name) {
    return findInPackages(Folders, Name);
  };
  Take(TritonStandIn, {plainValueOf("TRITON_PTXAS_PATH")});
  if (Found.empty())
    Take(InductorStandIn, {Packaged("torch/bin/ptxas")});
  Take(TritonStandIn, {Packaged("triton/backends/nvidia/bin/ptxas")});
  Take(BlackwellStandIn,
       {plainValueOf("TRITON_PTXAS_BLACKWELL_PATH"),
        Packaged("triton/backends/nvidia/bin/ptxas-blackwell")});
  const std::string Root = plainValueOf("CUDA_ROOT");
  Take(XlaStandIn, {Root.empty() ? "" : Root + "/bin/ptxas",
                    Packaged("nvidia/cu13/bin/ptxas"),
                    Packaged("nvidia/cuda_nvcc/bin/ptxas"),
                    expectedToOptional(findCudaTool("ptxas")).value_or("")});
  return Found;
}

static void prependOnce(Variables &Set, const char *Variable,
                        const std::string &Entry) {
  const std::string Before = valueOf(Variable);
  if (!is_contained(split(Before, ':'), Entry))
    Set[Variable] = Before.empty() ? Entry : Entry + ":" + Before;
}

static Error addPreload(Variables &Set, const std::string &Library) {
  const std::filesystem::path Path =
      std::filesystem::path(Library).lexically_normal();
  if (StringRef(Path.native()).contains(':'))
    return fail(Path.native() + ": the loader takes no path with a colon");
  // It would take a blank for the end of the name.
  const bool HasBlank = StringRef(Path.native()).contains(' ');
  if (HasBlank)
    prependOnce(Set, "LD_LIBRARY_PATH", Path.parent_path());
  // After the user's own, since a sanitizer must come first.
  const std::string Before = valueOf("LD_PRELOAD"),
                    Entry = HasBlank ? Path.filename() : Path;
  if (!StringRef(Before).contains(jit::LibraryName))
    Set["LD_PRELOAD"] = Before.empty() ? Entry : Before + ":" + Entry;
  return Error::success();
}

Expected<Variables> runEnvironment(ArrayRef<std::string> Flags,
                                   ArrayRef<std::string> PackageFolders,
                                   const std::string &Library) {
  // A run inside another has its flags, unless it is given some.
  const std::string Outer = valueOf(jit::FolderVariable);
  SDC_TRY(Given, readPtxasSettings(Flags));
  if (!Outer.empty() && Flags.empty())
    SDC_CHECK(RunFolder{Outer}.settings().moveInto(Given));
  SDC_CHECK(validate(Given.Line.Options));
  SDC_CHECK(checkReportPath(Given.Line.Options.ReportPath));
  const std::string Named = Given.Ptxas;
  Given.Ptxas = usablePtxas(Named);
  if (!Named.empty() && Given.Ptxas.empty())
    return fail("--sdc-ptxas: " + Named + " is no ptxas that can be run");
  const Variables Ptxases = findPtxases(PackageFolders);
  SDC_TRY(Folder, RunFolder::create(Given, Ptxases));

  Variables Set = {{jit::FolderVariable, Folder.Path}};
  const auto Replace = [&](const std::string &Variable, std::string Value) {
    Set[KeptPrefix + Variable] = plainValueOf(Variable);
    Set[Variable] = std::move(Value);
  };
  const auto Extend = [&](const char *Variable, const std::string &Start) {
    Replace(Variable, plainValueOf(Variable) + Start + Folder.key());
  };
  // Triton's own cache has the stand-in's --version in its keys.
  if (Ptxases.contains(TritonStandIn))
    Replace("TRITON_PTXAS_PATH", Folder.file(TritonStandIn));
  if (Ptxases.contains(BlackwellStandIn))
    Replace("TRITON_PTXAS_BLACKWELL_PATH", Folder.file(BlackwellStandIn));
  // This one also reaches a cache that is remote, or that the program places.
  Extend("TORCH_COMPILE_CACHE_KEY_TAG", "sdcopt-");
  for (const auto &[Variable, Name] :
       {std::pair("TORCHINDUCTOR_CACHE_DIR", "inductor"),
        {"PYTORCH_KERNEL_CACHE_PATH", "torch"},
        {"CUPY_CACHE_DIR", "cupy"},
        {"NUMBA_CACHE_DIR", "numba"}}) {
    if (plainValueOf(Variable).empty())
      Replace(Variable, Folder.file(Name));
    else
      Extend(Variable, "/sdcopt-");
    // PyTorch wants its folder to exist. Each library says if it cannot write.
    consumeError(makeFolder(Set[Variable]));
  }
  if (Ptxases.contains(XlaStandIn) &&
      !findInPackages(PackageFolders, "jaxlib").empty()) {
    Replace("CUDA_ROOT", Folder.file("xla"));
    // XLA ignores that option, but JAX's cache has it in its keys.
    Extend("XLA_FLAGS", " --xla_backend_extra_options=xla_sdcopt=");
  }
  SDC_CHECK(addPreload(Set, Library));
  return Set;
}

} // namespace sdc::driver
