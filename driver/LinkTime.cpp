#include "driver/LinkTime.h"

#include "driver/Words.h"
#include "passes/Harden.h"
#include "ptx/Assembler.h"
#include "ptx/Cubin.h"
#include "support/Files.h"
#include "support/Process.h"
#include "support/VersionNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace sdc::driver {

/// Stands for the source, which the link does not know.
static constexpr char LinkedSource[] = "device link";

bool writesLtoIr(const Step &S) {
  return S.Tool == "cicc" && (S.has("-lto") || S.has("-olto"));
}

size_t linksToHarden(const Plan &Steps, const HardenOptions &Options) {
  return count_if(Steps.Steps, [&](const Step &S) {
    return S.Tool == "nvlink" && S.has("-dlto") &&
           Options.Protect != Policy::None;
  });
}

static std::string voucherOf(StringRef Kernel) {
  return ("__sdcopt_protects_" + Kernel).str();
}

std::vector<KernelFacts> kernelsToBeLinked(StringRef Stub) {
  std::vector<KernelFacts> All;
  // __cudaRegisterEntry(HANDLE, ((TYPE)FUNCTION), NAME, (-1));
  for (const StringRef Rest : drop_begin(split(Stub, "__cudaRegisterEntry("))) {
    const std::string Name = Rest.split(");")
                                 .first.rsplit(',')
                                 .first.rsplit(',')
                                 .second.trim()
                                 .str();
    KernelFacts &Facts = All.emplace_back(Name, demangle(Name));
    // The other versions need facts that only the link has.
    Facts.Plain = versionName(Name, Version::Plain);
    Facts.IsProtected = true;
    Facts.Rehearsal.Variable = voucherOf(Name);
  }
  return All;
}

std::string vouchFor(ArrayRef<KernelFacts> Kernels) {
  std::string Text;
  for (const KernelFacts &K : Kernels)
    if (K.IsProtected)
      Text += "\n.weak .global .b8 " + voucherOf(K.Name) + ";\n";
  return Text;
}

/// nvlink takes some from the objects, and the cubin's note has them all.
static std::vector<std::string> ptxasFlagsIn(const ptx::Cubin &Linked) {
  const ptx::Cubin::Section *Note = Linked.section(".note.nv.tkinfo");
  SmallVector<StringRef> Words;
  for (const StringRef Text :
       split(Note ? Note->Data.split("ptxas").second : "", '\0'))
    if (Words.empty() && Text.contains("-arch "))
      SplitString(Text, Words);
  std::vector<std::string> Flags;
  for (size_t At = 0; At < Words.size(); ++At)
    if (is_contained({"arch", "m"}, optionName(Words[At])))
      ++At;
    else
      Flags.push_back(Words[At].str());
  return Flags;
}

/// Each function's opcodes, with their first registers. Addresses come later in
/// an instruction, and a link may move them.
static std::map<StringRef, std::string> operationsIn(const ptx::Cubin &Binary) {
  std::map<StringRef, std::string> All;
  for (const ptx::Cubin::Section &S : Binary.Sections)
    for (size_t At = 0; S.Name.starts_with(".text.") && At < S.Data.size();
         At += ptx::MachineInstructionBytes)
      All[S.Name] += S.Data.substr(At, 4);
  return All;
}

static Command writingTo(Command Nvlink, const std::string &Output) {
  for (size_t At = 1; At < Nvlink.Arguments.size(); ++At)
    if (Nvlink.Arguments[At - 1] == "-o")
      Nvlink.Arguments[At] = Output;
  return Nvlink;
}

static std::string architectureOf(const Step &Nvlink) {
  for (StringRef Word : Nvlink.Arguments)
    if (Word.consume_front("--arch="))
      return Word.str();
  return Nvlink.valueOf("--arch");
}

/// Ptx must hold all that Linked does, since its cubin takes Linked's place.
static Expected<std::string> hardenLinked(const Job &Work, StringRef Ptx,
                                          StringRef Linked, Outcome &Done) {
  SDC_TRY(Theirs, ptx::Cubin::read(Linked));
  const ptx::Assembler How{Work.Steps.pathOf("ptxas"), Done.Target,
                           ptxasFlagsIn(Theirs)};
  SDC_TRY(Plain, ptx::tryAssembling(Ptx, How));
  if (const auto Ours = expectedToOptional(ptx::Cubin::read(Plain.Image));
      !Ours || operationsIn(*Ours) != operationsIn(Theirs))
    return fail(
        "this link's code cannot be made from its LTO-IR alone, as when "
        "it has device code that was built without -dlto, or uses "
        "dynamic parallelism; build all of it with -dlto, or none");

  HardenOptions Options = Work.Options;
  Options.Rehearses = false;
  BuildContext Build{
      LinkedSource, LinkedSource, How.Ptxas, {Done.Target}, How.Flags};
  Build.HasRuntime = true;
  SDC_TRY(Result, harden(Ptx, Options, Build));
  Done.Functions = std::move(Result.Functions);
  Done.Warnings = std::move(Result.Warnings);
  SDC_TRY(Made, ptx::tryAssembling(
                    Result.WithVersions + vouchFor(Result.Kernels), How));
  if (Made.Image.empty())
    return fail(Made.Messages);
  return Made.Image;
}

Expected<int> linkAndHarden(const Job &Work, Step Nvlink) {
  Command Real{{Work.Steps.pathOf("nvlink")}};
  append_range(Real.Arguments, Nvlink.Arguments);
  SDC_TRY(Scratch, ScratchFolder::create());
  // The plain link gives the messages, the registrations and the code to match.
  SDC_TRY(Running, Child::start(writingTo(Real, Scratch.file("plain"))));
  if (const int Status = Running.wait())
    return Status;
  SDC_TRY(Linked, readFile(Scratch.file("plain")));
  Real.Arguments.emplace_back("-emit-ptx");
  SDC_TRY(Ran, capture(writingTo(Real, Scratch.file("ptx"))));
  const std::string Ptx =
      expectedToOptional(readFile(Scratch.file("ptx"))).value_or("");

  Outcome Done{LinkedSource, architectureOf(Nvlink)};
  // With no LTO-IR among its inputs, nvlink makes an ordinary link.
  const bool IsOrdinary = !Ran.Status && StringRef(Ptx).starts_with("\177ELF");
  Expected<std::string> Cubin =
      IsOrdinary ? Linked : hardenLinked(Work, Ptx.c_str(), Linked, Done);
  if (Cubin)
    SDC_CHECK(writeFile(Nvlink.valueOf("-o"), *Cubin));
  else
    Done.Error = toString(Cubin.takeError());
  SDC_CHECK(Work.record(Done));
  return Done.Error.empty() ? 0 : 1;
}

} // namespace sdc::driver
