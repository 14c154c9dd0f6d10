#include "driver/RunStandIn.h"

#include "driver/Freshness.h"
#include "driver/ReportFiles.h"
#include "driver/RunFolder.h"
#include "driver/Supervisor.h"
#include "jit/Facts.h"
#include "jit/Protocol.h"
#include "passes/Harden.h"
#include "ptx/Assembler.h"
#include "ptx/Cubin.h"
#include "support/Files.h"
#include "support/Toolkit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/VersionTuple.h"

using namespace llvm;

namespace sdc::driver {

namespace {
/// One module, and how to assemble it.
struct Order {
  RunFolder Folder;
  PtxasSettings Given;
  PtxasCall Call;
  std::string Ptx, Source, Ptxas;
  std::vector<std::string> Warnings;
};
} // namespace

/// The folder, and the stand-in's name in it.
static std::optional<std::pair<RunFolder, StringRef>>
placeOfStandIn(StringRef Program) {
  for (const StringRef Name :
       {jit::LibraryStandIn, TritonStandIn, BlackwellStandIn, XlaStandIn})
    if (StringRef Folder = Program; Folder.consume_back(("/" + Name).str()) &&
                                    sys::fs::exists(Folder + "/flags"))
      return {{{Folder.str()}, Name}};
  return std::nullopt;
}

bool isRunStandIn(StringRef Program) {
  return placeOfStandIn(Program).has_value();
}

static std::string shortDigest(StringRef Text) {
  return toHex(SHA256::hash(arrayRefFromStringRef(Text)), true).substr(0, 32);
}

/// Stands for all that the module's code depends on.
static std::string digestOfOrder(const Order &Work, StringRef Tools) {
  return shortDigest(join_items('\n', Work.Folder.key(), Work.Ptx, Work.Source,
                                Tools, Work.Call.Architecture,
                                join(Work.Call.Flags, "\n")));
}

static std::string defineBytes(StringRef Variable, size_t Size,
                               StringRef Start) {
  std::string Text =
      ("\n.weak .global .align 1 .b8 " + Variable + "[" + Twine(Size) + "] = {")
          .str();
  for (ListSeparator Comma(","); const unsigned char Byte : Start)
    Text += (Twine(Comma) + Twine(unsigned{Byte})).str();
  return Text + "};\n";
}

static Expected<std::string> assembleWith(const Order &Work, StringRef Ptx,
                                          jit::ModuleFacts Facts) {
  Facts.Variable = "__sdcopt_facts_" + digestOfOrder(Work, Work.Ptxas);
  const std::string Bytes = formatFacts(Facts);
  SDC_TRY(Made,
          ptx::tryAssembling(
              Ptx.str() + defineBytes(Facts.Variable, Bytes.size(), Bytes),
              {Work.Ptxas, Work.Call.Architecture, Work.Call.Flags}));
  if (Made.Image.empty())
    return fail(Made.Messages);
  errs() << Made.Messages;
  return Made.Image;
}

/// False if the cubin has no such variable, or too small a one.
static bool fillVariable(std::string &Image, StringRef Variable,
                         StringRef Bytes) {
  const auto Binary = expectedToOptional(ptx::Cubin::read(Image));
  if (!Binary)
    return false;
  for (const ptx::Cubin::Symbol &S : Binary->Symbols)
    if (S.Name == Variable && S.Size >= Bytes.size() &&
        Binary->Sections[S.Section].Data.size() >= S.Value + S.Size) {
      copy(Bytes, Image.begin() + Binary->Sections[S.Section].Offset + S.Value);
      return true;
    }
  return false;
}

static Expected<std::string> hardenOrder(const Order &Work) {
  const HardenOptions &Options = Work.Given.Line.Options;
  BuildContext Build{Work.Source,
                     Work.Source,
                     Work.Ptxas,
                     {Work.Call.Architecture},
                     Work.Call.Flags};
  Build.HasRuntime = true;
  // With room for the facts, the pipeline's last cubin spares a run of ptxas.
  constexpr size_t RoomPerKernel = 2048;
  const std::string Room =
      "__sdcopt_facts_room_" + digestOfOrder(Work, Work.Ptxas);
  const size_t Kernels = StringRef(Work.Ptx).count(".entry");
  SDC_TRY(
      Result,
      harden(Work.Ptx + defineBytes(Room, (Kernels + 1) * RoomPerKernel, " "),
             Options, Build));
  append_range(Result.Warnings, Work.Warnings);
  for (const KernelFacts &K : Result.Kernels)
    if (K.IsProtected && K.NeedsRehearsal && K.Rehearsal.Name.empty())
      Result.Warnings.push_back(
          K.Demangled + ": its wgmma products are not checked, since it has no "
                        "rehearsed version; --sdc-report says why");
  const jit::ModuleFacts Facts = {Room, Result.Kernels, Result.Warnings, "",
                                  Options.RunBudget.value_or(-1)};
  Hardened::Cubin &Made = Result.Cubins[Work.Call.Architecture];
  if (fillVariable(Made.Image, Room, formatFacts(Facts)))
    errs() << Made.Messages;
  else
    SDC_CHECK(assembleWith(Work,
                           Result.WithVersions.empty() ? Result.Ptx
                                                       : Result.WithVersions,
                           Facts)
                  .moveInto(Made.Image));
  SDC_CHECK(saveReport(Options.ReportPath, Result.Functions, Result.Ptx));
  return Made.Image;
}

/// For compilers that keep nothing themselves. Tools holds what else the result
/// depends on, and Prepare runs unless it is found.
static Expected<std::string> hardenOnce(Order &Work, StringRef Tools,
                                        function_ref<Error()> Prepare) {
  const std::string Path =
      Work.Folder.file("modules/" + digestOfOrder(Work, Tools) + ".cubin");
  // A hit would not write the report.
  if (auto Kept = expectedToOptional(readFile(Path));
      Kept && Work.Given.Line.Options.ReportPath.empty() &&
      !jit::findFacts(*Kept).empty())
    return *Kept;
  SDC_CHECK(Prepare());
  SDC_TRY(Cubin, hardenOrder(Work));
  // A full disk only makes the next run slower.
  consumeError(makeFolder(sys::path::parent_path(Path)));
  consumeError(writeFile(Path, Cubin));
  return Cubin;
}

static VersionTuple releaseOfPtxas(const std::string &Ptxas) {
  VersionTuple Release;
  if (const auto Ran = expectedToOptional(capture({{Ptxas, "--version"}})))
    Release.tryParse(
        StringRef(Ran->Output).split("release ").second.split(',').first);
  return Release;
}

static std::vector<std::string> ptxasesNear(const Order &Work,
                                            StringRef Library) {
  if (!Work.Given.Ptxas.empty())
    return {Work.Given.Ptxas};
  std::vector<std::string> All;
  // As pip lays out CUDA 13 and 12, and as a toolkit does.
  for (const char *Way : {"/../bin", "/../../cuda_nvcc/bin", "/../../../bin"})
    All.push_back((sys::path::parent_path(Library) + Way + "/ptxas").str());
  All.push_back(expectedToOptional(findCudaTool("ptxas")).value_or(""));
  for (const char *StandIn :
       {XlaStandIn, InductorStandIn, BlackwellStandIn, TritonStandIn})
    All.push_back(Work.Folder.realPtxas(StandIn));
  erase_if(All, [](const std::string &Path) {
    return !sys::fs::can_execute(Path) ||
           sys::fs::equivalent(Path, executablePath());
  });
  return All;
}

static std::string adviceFor(VersionTuple Wanted) {
  return "install nvidia-cuda-nvcc" +
         std::string(Wanted.getMajor() == 12 ? "-cu12" : "") +
         "==" + Wanted.getAsString() + ".* with pip";
}

/// Most of what a newer compiler writes is also valid in an older ptxas's PTX.
static void lowerPtxVersion(std::string &Ptx, VersionTuple Release) {
  const unsigned Minor = Release.getMinor().value_or(0);
  const VersionTuple Known(Release.getMajor() - 4,
                           Minor - (Release.getMajor() == 12 && Minor >= 6));
  const StringRef Written =
      StringRef(Ptx).split("\n.version ").second.split('\n').first.rtrim();
  if (VersionTuple Stated; !Stated.tryParse(Written) && Stated > Known)
    Ptx.replace(Written.data() - Ptx.data(), Written.size(),
                Known.getAsString());
}

/// The compiler's own release rounds as it does. Failing that, the newest of
/// its major release reads the most PTX, and suits the same drivers.
static Error choosePtxas(Order &Work, ArrayRef<std::string> Choices,
                         VersionTuple Wanted, StringRef Compiler) {
  VersionTuple Best;
  for (const std::string &Path : Choices) {
    const VersionTuple Release = releaseOfPtxas(Path);
    if (Release == Wanted ||
        (Release > Best && (Release.getMajor() == Wanted.getMajor() ||
                            Wanted.empty() || !Work.Given.Ptxas.empty()))) {
      Best = Release;
      Work.Ptxas = Path;
    }
    if (Best == Wanted && !Best.empty())
      return Error::success();
  }
  if (Best.empty())
    return fail("no ptxas of CUDA " + Twine(Wanted.getMajor()) +
                " was found; " + adviceFor(Wanted));
  lowerPtxVersion(Work.Ptx, Best);
  Work.Warnings.push_back(("ptxas " + Best.getAsString() + " stands in for " +
                           Compiler + ", and may round otherwise" +
                           (Wanted.empty() ? "" : "; " + adviceFor(Wanted)))
                              .str());
  return Error::success();
}

static Expected<int> serveLibrary(Order Work, ArrayRef<std::string> Arguments) {
  if (Arguments.size() < 3)
    return fail(Twine(jit::LibraryStandIn) + " is for sdcopt's own use");
  VersionTuple Wanted;
  Wanted.tryParse(Arguments[0]);
  const std::string &Library = Arguments[1];
  Work.Source = Arguments[2];
  std::vector<std::string> Words = {"-"};
  append_range(Words, Arguments.drop_front(3));
  SDC_CHECK(parsePtxasCall(Words).moveInto(Work.Call));
  SDC_CHECK(readFile(Work.Call.Input).moveInto(Work.Ptx));

  const std::vector<std::string> Choices = ptxasesNear(Work, Library);
  std::string Tools = Arguments[0];
  for (const std::string &Path : Choices)
    Tools += Path + stampOf(Path);
  Expected<std::string> Cubin = hardenOnce(Work, Tools, [&] {
    return choosePtxas(Work, Choices, Wanted,
                       sys::path::filename(Library).split('.').first.str() +
                           " " + Arguments[0]);
  });
  if (Cubin) {
    outs() << *Cubin;
    return 0;
  }
  if (Work.Given.Line.Options.Strict)
    outs() << jit::StopWord;
  const std::string Cause =
      StringRef(toString(Cubin.takeError())).rtrim().str();
  return fail(Cause + (Work.Warnings.empty() ? "" : "; " + adviceFor(Wanted)));
}

/// What Triton and XLA do with their own ptxas.
static Expected<int> serveCompiler(Order Work, StringRef StandIn,
                                   ArrayRef<std::string> Arguments) {
  const bool IsChosen = !Work.Given.Ptxas.empty();
  Work.Ptxas = IsChosen ? Work.Given.Ptxas : Work.Folder.realPtxas(StandIn);
  std::vector<std::string> Plain = {Work.Ptxas};
  append_range(Plain, Arguments);
  if (is_contained(Arguments, "--version")) {
    SDC_TRY(Ran, capture({Plain}));
    outs() << Ran.Output << "sdcopt run " << Work.Folder.key() << '\n';
    return Ran.Status;
  }
  // XLA also asks which PTX it may write. Should a module get by here, the
  // runtime names its kernels.
  const auto Call = expectedToOptional(parsePtxasCall(Arguments));
  if (!Call || !StringRef(Call->Architecture).starts_with("sm_"))
    return become(Plain);
  Work.Call = *Call;
  // XLA would drop a kernel for the spills of a version that it may never run.
  erase(Work.Call.Flags, "--warn-on-spills");
  SDC_CHECK(readFile(Call->Input).moveInto(Work.Ptx));
  const bool IsXla = StandIn == XlaStandIn;
  Work.Source = IsXla ? "XLA" : sourceOf(Work.Ptx, Call->Input);
  // Inductor gives Triton the ptxas that PyTorch ships.
  if (const std::string Own = Work.Folder.realPtxas(InductorStandIn);
      StandIn == TritonStandIn && !IsChosen && !Own.empty() &&
      StringRef(Work.Ptx).contains(".entry triton_"))
    Work.Ptxas = Plain.front() = Own;

  Expected<std::string> Cubin =
      IsXla ? hardenOnce(Work, "", [] { return Error::success(); })
            : hardenOrder(Work);
  if (!Cubin && (Work.Given.Line.Options.Strict || StopSignal))
    return Cubin.takeError();
  if (!Cubin)
    Cubin = assembleWith(
        Work, Work.Ptx,
        {.Declined = StringRef(toString(Cubin.takeError())).rtrim().str()});
  if (!Cubin) {
    consumeError(Cubin.takeError());
    return become(Plain);
  }
  SDC_CHECK(writeFile(Call->Output, *Cubin));
  return 0;
}

Expected<int> standInForRun(StringRef Program,
                            ArrayRef<std::string> Arguments) {
  const auto [Folder, StandIn] = *placeOfStandIn(Program);
  SDC_TRY(Given, Folder.settings());
  const Supervisor Watch;
  return StandIn == jit::LibraryStandIn
             ? serveLibrary({Folder, Given}, Arguments)
             : serveCompiler({Folder, Given}, StandIn, Arguments);
}

} // namespace sdc::driver
