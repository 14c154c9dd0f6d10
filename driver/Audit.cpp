#include "driver/Audit.h"

#include "passes/interface/Mark.h"
#include "ptx/Cubin.h"
#include "runtime/Mailbox.h"
#include "runtime/Score.h"
#include "support/Files.h"
#include "support/Process.h"
#include "support/Toolkit.h"
#include "support/VersionNames.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <filesystem>

using namespace llvm;

namespace sdc::driver {

namespace {
/// What matters of a cubin or a PTX module.
struct Code {
  std::string Name;
  std::vector<StringRef> Kernels;
  /// For each function that is defined, the symbols that it refers to.
  StringMap<SmallSetVector<StringRef, 4>> Uses;
  Marks Marked;
};
} // namespace

static Expected<Code> codeOf(const ptx::Module &Source) {
  Code Result{"compute_" + Source.Target.split('_').second.str()};
  SDC_CHECK(Result.Marked.add(Source));
  for (const ptx::Function &F : Source.Functions) {
    if (F.IsKernel)
      Result.Kernels.push_back(F.Name);
    auto &Uses = Result.Uses[F.Name];
    for (const ptx::Statement &S : F.Body)
      for (const ptx::Token &Word : S.Words)
        if (Word.isIdentifier() && Source.Symbols.contains(Word.Text))
          Uses.insert(Word.Text);
  }
  return Result;
}

static Expected<Code> codeOf(const ptx::Cubin &Binary) {
  Code Result{"sm_" + std::to_string(Binary.Architecture)};
  std::vector<StringRef> Owners(Binary.Sections.size());
  for (const ptx::Cubin::Symbol &S : Binary.Symbols) {
    if (!S.Section)
      continue;
    const ptx::Cubin::Section &Home = Binary.Sections[S.Section];
    if (S.Name == MarkSymbol)
      SDC_CHECK(Result.Marked.add(Home.Data.substr(S.Value, S.Size)));
    if (S.IsKernel)
      Result.Kernels.push_back(S.Name);
    StringRef Owner = Home.Name;
    if (!S.IsFunction || !Owner.consume_front(".text."))
      continue;
    Owners[S.Section] = Owner;
    auto &Uses = Result.Uses[Owner];
    // In a whole program, each kernel has its own copy, "$KERNEL$CALLEE".
    if (S.Name.ends_with("$" SDCOPT_HANDLER_SYMBOL))
      Uses.insert(SDCOPT_HANDLER_SYMBOL);
  }
  for (const ptx::Cubin::Relocation &R : Binary.Relocations)
    if (!Owners[R.Section].empty())
      Result.Uses[Owners[R.Section]].insert(Binary.Symbols[R.Symbol].Name);
  return Result;
}

static Verdict verdictOf(Treatment Given, bool CallsHandler) {
  switch (Given) {
  case Treatment::Hardened:
    // Otherwise the linker took a plain unit's copy of this template.
    return CallsHandler ? Verdict::Hardened : Verdict::Plain;
  case Treatment::Vouched:
    return Verdict::Hardened;
  case Treatment::Unprotected:
    return Verdict::Unprotected;
  case Treatment::Empty:
    return Verdict::Empty;
  case Treatment::Exempt:
    return Verdict::Exempt;
  case Treatment::Excluded:
    return Verdict::Excluded;
  case Treatment::NoPolicy:
    return Verdict::NoPolicy;
  }
  llvm_unreachable("Marks::add checks each letter");
}

/// Code that holds the handler inline refers only to the mailbox.
static bool reportsFailures(const auto &Uses) {
  return Uses.contains(SDCOPT_HANDLER_SYMBOL) ||
         Uses.contains(SDCOPT_MAILBOX_SYMBOL);
}

// A mark alone proves nothing: the code must call the handler too.
static AuditedKernel judgeAlone(const Code &Image, StringRef Function) {
  AuditedKernel Result{Function.str(), Image.Name};
  const auto Uses = Image.Uses.find(Function);
  const bool CallsHandler =
      Uses != Image.Uses.end() && reportsFailures(Uses->second);
  for (const Marks::Entry &Entry : Image.Marked.of(Function))
    if (const Verdict Said = verdictOf(Entry.Given, CallsHandler);
        Said < Result.Found) {
      Result.Found = Said;
      Result.Policy = Entry.Policy;
    }
  return Result;
}

static AuditedKernel judge(const Code &Image, StringRef Kernel,
                           const StringSet<> &Kernels) {
  SmallSetVector<StringRef, 8> Reached;
  Reached.insert(Kernel);
  StringRef PlainCallee;
  for (size_t At = 0; At < Reached.size(); ++At) {
    const StringRef Name = Reached[At];
    const auto Found = Image.Uses.find(Name);
    // A kernel that this one launches is judged for itself.
    if (Found == Image.Uses.end() || (At && Kernels.contains(Name)))
      continue;
    Reached.insert_range(Found->second);
    // Names with two underscores are ptxas's helpers, and our own.
    if (At && !Name.starts_with("__") &&
        is_contained({Verdict::NoPolicy, Verdict::Plain},
                     judgeAlone(Image, Name).Found))
      PlainCallee = Name;
  }
  AuditedKernel Result = judgeAlone(Image, Kernel);
  // It leaves its work to hardened device functions.
  if (Result.Found == Verdict::Unprotected && reportsFailures(Reached))
    Result.Found = Verdict::Hardened;
  if (Result.Found == Verdict::Hardened && !PlainCallee.empty()) {
    Result.Found = Verdict::Partial;
    Result.PlainCallee = PlainCallee.str();
  }
  return Result;
}

static Expected<std::vector<AuditedKernel>> judgeAll(Expected<Code> Image,
                                                     StringRef File) {
  if (!Image)
    return fail(File + ": " + toString(Image.takeError()));
  const StringSet<> Kernels(from_range, Image->Kernels);
  std::vector<AuditedKernel> All;
  for (const StringRef Kernel : Image->Kernels) {
    if (const auto [Named, Kind] = splitVersion(Kernel);
        Kernel == SDCOPT_COMPARE_SYMBOL ||
        (Kind != Version::Twins && !Image->Marked.of(Named).empty()))
      continue;
    AuditedKernel &Found = All.emplace_back(judge(*Image, Kernel, Kernels));
    for (const Version Kind : FurtherVersions)
      if (Kernels.contains(versionName(Kernel, Kind)))
        Found.Versions.push_back(nameOf(Kind).str());
  }
  return All;
}

Expected<std::vector<AuditedKernel>> auditImage(StringRef Image,
                                                StringRef File) {
  if (Image.starts_with("\177ELF")) {
    Expected<ptx::Cubin> Binary = ptx::Cubin::read(Image);
    return judgeAll(Binary ? codeOf(*Binary) : Binary.takeError(), File);
  }
  SDC_TRY(Source, ptx::parse(Image, File));
  return judgeAll(codeOf(Source), File);
}

/// cuobjdump prints "member ARCHIVE:NAME:" before it names that member's
/// images.
static StringRef memberHolding(const std::string &Image, StringRef Printed) {
  const StringRef Before = Printed.split(": " + Image).first;
  const size_t Heading = Before.rfind("\nmember ");
  return Before.substr(Heading).split(":\n").first.rsplit(':').second;
}

static Expected<std::vector<AuditedKernel>>
auditExtracted(const std::string &Path) {
  SDC_TRY(Cuobjdump, findCudaTool("cuobjdump"));
  SDC_TRY(Scratch, ScratchFolder::create());
  // It writes only to its working folder.
  SDC_TRY(Ran, capture({{"env", "--chdir=" + Scratch.path(),
                         std::filesystem::absolute(Cuobjdump), "-xelf", "all",
                         "-xptx", "all", std::filesystem::absolute(Path)}}));
  if (Ran.Status &&
      !StringRef(Ran.Errors).contains("does not contain device code"))
    return fail(Path + ": cannot extract its device code: " +
                StringRef(Ran.Errors).trim());
  std::vector<AuditedKernel> All;
  for (const auto &Entry :
       std::filesystem::directory_iterator(Scratch.path())) {
    const std::string Name = Entry.path().filename();
    SDC_TRY(Image, readFile(Entry.path().string()));
    SDC_TRY(Kernels,
            auditImage(Image, (Path + " (" + Twine(Name) + ")").str()));
    for (AuditedKernel &Kernel : Kernels)
      Kernel.Member = memberHolding(Name, Ran.Output);
    append_range(All, Kernels);
  }
  return All;
}

Expected<std::vector<AuditedKernel>> auditFile(const std::string &Path) {
  // Mapped, since a library may be larger than readFile allows.
  const auto File = MemoryBuffer::getFile(Path, false, false);
  if (!File)
    return fail(Path + ": cannot read: " + File.getError().message());
  const StringRef Bytes = (*File)->getBuffer();
  constexpr StringLiteral CudaMachine = "\xbe", Fatbin = "\x50\xed\x55\xba";
  constexpr size_t MachineOffset = 18;
  const bool HoldsImages =
      Bytes.starts_with("!<arch>") || Bytes.starts_with(Fatbin) ||
      (Bytes.starts_with("\177ELF") &&
       !Bytes.substr(MachineOffset).starts_with(CudaMachine));
  if (HoldsImages)
    return auditExtracted(Path);
  // CuPy's cache puts a checksum before each image. It is copied, for its
  // alignment.
  constexpr size_t ChecksumDigits = 40;
  if (Bytes.size() > ChecksumDigits &&
      all_of(Bytes.take_front(ChecksumDigits), isHexDigit))
    return auditImage(Bytes.drop_front(ChecksumDigits).str(), Path);
  return auditImage(Bytes, Path);
}

} // namespace sdc::driver
