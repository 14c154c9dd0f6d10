#include "driver/GraphCalls.h"

#include "runtime/Mailbox.h"
#include "support/Error.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace sdc::driver {

namespace {
struct Calls {
  /// By an object that holds the runtime; and by any other, or perhaps so.
  bool Seen = false, Unseen = false;
};
} // namespace

static void readObject(MemoryBufferRef Bytes, Calls &Found) {
  static constexpr StringLiteral Wrapped[] = {
      "cudaGraphExec", "cudaGraphLaunch", "cudaGraphNodeSetEnabled"};
  if (!Bytes.getBuffer().contains("Graph"))
    return;
  const auto File =
      expectedToOptional(object::ObjectFile::createELFObjectFile(Bytes));
  if (!File) {
    Found.Unseen = true;
    return;
  }
  const auto &Elf = cast<object::ELFObjectFileBase>(**File);
  const bool HasRuntime = Elf.isRelocatableObject() &&
                          Bytes.getBuffer().contains("sdcopt_runtime_v2");
  for (const object::ELFSymbolRef Symbol :
       Elf.isRelocatableObject() ? Elf.symbols()
                                 : Elf.getDynamicSymbolIterators()) {
    const StringRef Name = expectedToOptional(Symbol.getName()).value_or("");
    if (!(expectedToOptional(Symbol.getFlags()).value_or(0) &
          object::SymbolRef::SF_Undefined))
      continue;
    if (any_of(Wrapped, [&](StringRef Call) { return Name.starts_with(Call); }))
      (HasRuntime ? Found.Seen : Found.Unseen) = true;
    // The driver's calls are never wrapped, and GCC's LTO hides all.
    Found.Unseen |=
        Name.starts_with("cuGraph") && !Name.starts_with("cuGraphics");
  }
  Found.Unseen |= Bytes.getBuffer().contains("__gnu_lto_slim");
}

static void readLinkInput(const Twine &Path, Calls &Found) {
  const auto File = MemoryBuffer::getFile(Path, false, false);
  if (!File)
    return;
  const auto Archive = expectedToOptional(object::Archive::create(**File));
  if (!Archive)
    return readObject(**File, Found);
  Error Damage = Error::success();
  for (const object::Archive::Child &Member : (*Archive)->children(Damage))
    if (const auto Bytes = expectedToOptional(Member.getMemoryBufferRef()))
      readObject(*Bytes, Found);
    else
      Found.Unseen = true;
  Found.Unseen |= errorToBool(std::move(Damage));
}

/// Those of CUDA's runtime and of the system are not handed a program's graphs.
static void readLibraries(const Step &Link, Calls &Found) {
  for (StringRef Folder : Link.Arguments) {
    if (!Folder.consume_front("-L"))
      continue;
    for (StringRef Name : Link.Arguments)
      if (Name.consume_front("-l:"))
        readLinkInput(Folder + "/" + Name, Found);
      else if (Name.consume_front("-l") && !Name.starts_with("cuda"))
        for (const char *Ending : {".so", ".a"})
          readLinkInput(Folder + "/lib" + Name + Ending, Found);
  }
}

std::vector<std::string> flagsForGraphs(const Plan &Steps) {
  const auto Link = find_if(
      Steps.Steps, [](const Step &S) { return S.has("-Wl,--start-group"); });
  if (Link == Steps.Steps.end() || Link->has("-shared"))
    return {};
  Calls Found;
  StringSet<> Written{Link->valueOf("-o")};
  // What this command compiles cannot be read yet.
  for (const Step &S : make_range(Steps.Steps.begin(), Link)) {
    Written.insert(S.valueOf("-o"));
    if (compilesStub(S)) {
      Found.Seen = true;
      Found.Unseen |= Link->has("-lcuda");
    } else if (S.has("-c") && none_of(S.Arguments, [](StringRef Word) {
                 return Word.ends_with("link.stub");
               })) {
      Found.Unseen = true;
    }
  }
  for (const StringRef Word : Link->Arguments)
    if (Word.starts_with("@"))
      Found.Unseen = true;
    else if (!Written.contains(Word) && sys::fs::is_regular_file(Word))
      readLinkInput(Word, Found);
  if (Found.Seen && !Found.Unseen)
    readLibraries(*Link, Found);
  if (!Found.Seen || Found.Unseen)
    return {};
  return {"-Xlinker", "--defsym=" SDCOPT_SEES_GRAPHS_SYMBOL "=1"};
}

} // namespace sdc::driver
