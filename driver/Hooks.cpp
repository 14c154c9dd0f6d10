#include "driver/Hooks.h"

#include "driver/LinkTime.h"
#include "driver/Links.h"
#include "driver/Module.h"
#include "driver/Unseen.h"
#include "runtime/Text.h"
#include "support/Files.h"
#include "support/Process.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <cstdlib>

using namespace llvm;

namespace sdc::driver {

static Expected<int> runReal(const Job &Work, const Step &Call) {
  const std::string Path = Work.Steps.pathOf(Call.Tool);
  if (Path.empty() || sys::fs::equivalent(Path, executablePath()))
    return fail("cannot find " + Call.Tool + " in the CUDA toolkit");
  Command Real{{Path}};
  append_range(Real.Arguments, Call.Arguments);
  SDC_TRY(Running, Child::start(Real));
  return Running.wait();
}

/// The host compiler's own -D flags reach the runtime too, whose names they
/// could replace.
static std::string forgetHostMacros(const Plan &Steps) {
  std::string Text;
  for (const Step &Host : make_filter_range(Steps.Steps, compilesStub))
    for (const auto [At, Word] : enumerate(Host.Arguments)) {
      StringRef Name = Word;
      if (!Name.consume_front("-D") && (!At || Host.Arguments[At - 1] != "-D"))
        continue;
      Name = Name.take_while([](char C) { return isAlnum(C) || C == '_'; });
      if (!Name.empty() && isAlpha(Name.front()))
        Text += ("\n#undef " + Name).str();
    }
  return Text;
}

static Error appendRuntime(const Job &Work, const Step &Cicc,
                           std::vector<KernelFacts> Kernels) {
  const std::string Stub = Cicc.valueOf("--stub_file_name");
  if (Stub.empty())
    return Error::success();
  const auto Input = find_if(reverse(Cicc.Arguments), [](StringRef Word) {
    return Word.ends_with(".ii") || Word.ends_with(".cup");
  });
  if (Input == Cicc.Arguments.rend())
    return fail("this version of nvcc gives cicc no preprocessed source");
  SDC_TRY(Unit, readFile(*Input));
  // That is the device's view of the source. The host's may define more.
  if (const auto Host = expectedToOptional(
          readFile(StringRef(Stub).rsplit(".stub.").first + ".cpp")))
    Unit += *Host;
  SDC_TRY(Text, readFile(Stub));
  if (any_of(Work.Steps.Steps, writesLtoIr))
    Kernels = kernelsToBeLinked(Text);
  return writeFile(Stub, Text + forgetHostMacros(Work.Steps) +
                             hostRuntimeText(Unit, std::move(Kernels),
                                             Work.Options.RunBudget));
}

static Expected<int> compileAndHarden(const Job &Work, Step Call) {
  ModuleFiles Files{Call.valueOf("--orig_src_file_name"), Call.valueOf("-arch"),
                    "", Call.valueOf("-o")};
  if (!writesPtx(Call)) {
    SDC_CHECK(Work.record({Files.Source, Files.Target}));
    SDC_TRY(Status, runReal(Work, Call));
    if (!Status && writesLtoIr(Call) && Work.Options.Protect != Policy::None)
      SDC_CHECK(appendRuntime(Work, Call, {}));
    return Status;
  }
  // Under -ptx the output is the user's own, and must never hold plain code.
  SDC_TRY(Scratch, ScratchFolder::create());
  Files.Plain = Scratch.file(sys::path::stem(Files.Source) + ".ptx");
  for (size_t At = 1; At < Call.Arguments.size(); ++At)
    if (Call.Arguments[At - 1] == "-o")
      Call.Arguments[At] = Files.Plain;
  SDC_TRY(Status, runReal(Work, Call));
  if (Status)
    return Status;

  Assembly How = Work.Steps.assemblyOfTarget(Files.Target);
  if (How.Architectures.empty() && Call.has("--device-c") &&
      !is_contained(How.Flags, "--compile-only"))
    How.Flags.emplace_back("--compile-only");
  SDC_TRY(Done, hardenModule(Work, Files, How));
  if (!Done.Status && Work.Options.Protect != Policy::None)
    SDC_CHECK(appendRuntime(Work, Call, std::move(Done.Kernels)));
  return Done.Status;
}

// A .ptx input may be named in an options file, so it is replaced where it is
// used and not on nvcc's command line.
static void substituteCopies(const Job &Work, Step &Call) {
  for (std::string &Word : Call.Arguments) {
    const StringRef File = Call.Tool == "ptxas" ? Word : imageFile(Word);
    if (const auto Copy = Work.copyOf(File))
      Word = Word.substr(0, Word.size() - File.size()) + *Copy;
  }
}

static Expected<int> useHardenedCopies(const Job &Work, Step Call) {
  substituteCopies(Work, Call);
  return runReal(Work, Call);
}

/// ptxas gets all versions, while the PTX that ships holds one.
static Error substituteVersions(const Job &Work, StringRef Ptx, Step &Call) {
  const std::string Input = assembledFile(Call).str(),
                    Versions = Work.versionsOf(Ptx);
  if (!sys::fs::exists(Versions))
    return Error::success();
  // ptxas may record the file's name.
  const std::string Link =
      (Versions + "-" + Twine(sys::Process::getProcessId()) + "/" +
       sys::path::filename(Input))
          .str();
  SDC_CHECK(makeFolder(sys::path::parent_path(Link)));
  SDC_CHECK(makeLink(Versions, Link));
  replace(Call.Arguments, Input, Link);
  return Error::success();
}

static Expected<int> assembleOnce(const Job &Work, Step Call) {
  substituteCopies(Work, Call);
  const std::string Output = Call.valueOf("-o");
  const auto Ptx = expectedToOptional(readFile(assembledFile(Call)));
  if (!Ptx || Output.empty())
    return runReal(Work, Call);
  Assembly How;
  addAssembly(Call, How);
  const std::string Made = Work.cubinOf(*Ptx, How);
  if (!sys::fs::exists(Made)) {
    SDC_CHECK(substituteVersions(Work, *Ptx, Call));
    return runReal(Work, Call);
  }
  SDC_TRY(Messages, readFile(Made + ".txt"));
  SDC_TRY(Image, readFile(Made));
  errs() << Messages;
  SDC_CHECK(writeFile(Output, Image));
  return 0;
}

namespace {
struct Hook {
  StringLiteral Tool;
  bool (*IsNeeded)(const Job &);
  Expected<int> (*Run)(const Job &, Step);
};
} // namespace

static bool always(const Job &) { return true; }
static bool hasPtxInputs(const Job &Work) {
  return !Work.Steps.ptxInputs().empty();
}
static bool hardensAtLink(const Job &Work) {
  return linksToHarden(Work.Steps, Work.Options);
}

static constexpr Hook Hooks[] = {
    {"cicc", always, compileAndHarden},
    {"ptxas", always, assembleOnce},
    {"fatbinary", hasPtxInputs, useHardenedCopies},
    {"nvlink", hardensAtLink, linkAndHarden},
};

static const Hook *hookFor(StringRef Program) {
  for (const Hook &Row : Hooks)
    if (Row.Tool == sys::path::filename(Program))
      return &Row;
  return nullptr;
}

Expected<std::string> installHooks(const Job &Work) {
  const std::string Folder = Work.Folder + "/hooks";
  if ((hasPtxInputs(Work) || hardensAtLink(Work)) &&
      StringRef(Folder).contains(':'))
    return fail(Twine("cannot harden ") +
                (hasPtxInputs(Work) ? ".ptx inputs" : "a link") +
                " while TMPDIR holds a colon");
  SDC_CHECK(makeFolder(Folder));
  for (const Hook &Row : Hooks)
    if (Row.IsNeeded(Work))
      SDC_CHECK(makeLink(executablePath(), Folder + "/" + Row.Tool));
  return Folder;
}

bool isHook(StringRef Program) {
  return hookFor(Program) && std::getenv(JobVariable);
}

Expected<int> runHook(StringRef Program, std::vector<std::string> Arguments) {
  assert(isHook(Program));
  const char *Folder = std::getenv(JobVariable);
  SDC_TRY(Work, Job::open(Folder ? Folder : ""));
  // If a signal ends this process, its files go with the job's.
  setenv("TMPDIR", Work.Folder.c_str(), 1);
  const Hook &Row = *hookFor(Program);
  return Row.Run(Work, {Row.Tool.str(), std::move(Arguments)});
}

} // namespace sdc::driver
