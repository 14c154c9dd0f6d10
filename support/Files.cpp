#include "support/Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <filesystem>
#include <unistd.h>

using namespace llvm;

namespace sdc {

Expected<std::string> readFile(const Twine &Path) {
  const auto Unreadable = [&](std::error_code Code) {
    return fail(Path + ": cannot read: " + Code.message());
  };
  const auto TooLarge = [&] {
    return fail(Path + ": larger than the limit of 1 GiB");
  };
  int File = -1;
  if (const std::error_code Code = sys::fs::openFileForRead(Path, File))
    return Unreadable(Code);
  const scope_exit Close([&] { close(File); });
  std::string Contents;
  if (sys::fs::file_status Status; !sys::fs::status(File, Status)) {
    if (Status.getSize() > MaxFileBytes)
      return TooLarge();
    Contents.reserve(Status.getSize());
  }
  // A pipe or a device tells no size, and may never end.
  char Buffer[1 << 16];
  while (const ssize_t Got =
             sys::RetryAfterSignal(-1, read, File, &Buffer, sizeof Buffer)) {
    if (Got < 0)
      return Unreadable(errnoAsErrorCode());
    if (Contents.size() + Got > MaxFileBytes)
      return TooLarge();
    Contents.append(Buffer, Got);
  }
  return Contents;
}

/// What is often given in place of a table or a model, by its first bytes.
static constexpr std::pair<StringRef, StringRef> BinaryFormats[] = {
    {"\x1F\x8B", "compressed with gzip"},
    {"BZh9", "compressed with bzip2"},
    {"\xFD\x37zXZ", "compressed with xz"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd"},
    {"PK\x03\x04", "a workbook (.xlsx, .ods) or another zip archive"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook (.xls)"},
    {"PAR1\x15", "a Parquet table"},
    {"ARROW1", "a Feather table"},
    {"\x80\x02", "a Python pickle"},
    {"\x80\x03", "a Python pickle"},
    {"\x80\x04", "a Python pickle"},
    {"\x80\x05", "a Python pickle"},
    {"ccopy_reg\n", "a Python pickle"}};

/// Gives the bounds of all of Text. The first follows a space, or else a text
/// that starts with '@' would name another file.
static void keepWhole(StringRef Text, StringSaver &Saver,
                      SmallVectorImpl<const char *> &Bounds, bool) {
  const StringRef Kept = Saver.save(" " + Text);
  Bounds.append({Kept.begin(), Kept.end()});
}

Expected<std::string> readText(const Twine &Path, StringRef Remedy) {
  SDC_TRY(Bytes, readFile(Path));
  for (const auto &[Start, Format] : BinaryFormats)
    if (StringRef(Bytes).starts_with(Start))
      return fail(Path + ": it is " + Format + ", not text" +
                  (Remedy.empty() ? "" : "; ") + Remedy);
  // LLVM's one call for text with any byte-order mark reads response files.
  vfs::InMemoryFileSystem Memory;
  Memory.addFile("/text", 0, MemoryBuffer::getMemBuffer(Bytes));
  BumpPtrAllocator Storage;
  SmallVector<const char *> Bounds{"@/text"};
  if (Error Failure = cl::ExpansionContext(Storage, keepWhole, &Memory)
                          .expandResponseFiles(Bounds))
    return fail(Path + ": cannot read: " + toString(std::move(Failure)));
  return std::string(Bounds.front() + 1, Bounds.back());
}

static std::error_code writeAll(raw_fd_ostream &Out, StringRef Contents) {
  Out << Contents;
  Out.flush();
  const std::error_code Code = Out.error();
  Out.clear_error();
  return Code;
}

static std::error_code replaceFile(const std::string &Path,
                                   StringRef Contents) {
  // Renaming over a device or a pipe would replace it.
  std::error_code Missing;
  if (Path == "-" || std::filesystem::is_other(Path, Missing)) {
    std::error_code Code;
    raw_fd_ostream Out(Path, Code);
    return Code ? Code : writeAll(Out, Contents);
  }
  // Nor may a link be replaced in place of the file that it names.
  std::string Target = std::filesystem::canonical(Path, Missing);
  if (Missing)
    Target = Path;
  // LLVM's TempFile would take each % in the folder's name for a placeholder,
  // and install signal handlers.
  SmallString<32> Name;
  sys::fs::createUniquePath(".sdcopt-%%%%%%%%%%%%%%%%", Name, false);
  const std::string Temporary =
      std::filesystem::path(Target).replace_filename(Name.c_str());
  std::error_code Code;
  raw_fd_ostream Out(Temporary, Code, sys::fs::CD_CreateNew);
  if (Code)
    return Code;
  Out << Contents;
  // A network file system may report a full disk only now.
  Out.close();
  Code = Out.error();
  Out.clear_error();
  if (!Code)
    Code = sys::fs::rename(Temporary, Target);
  if (Code)
    unlink(Temporary.c_str());
  return Code;
}

Error writeFile(const Twine &Path, StringRef Contents) {
  if (sys::fs::is_directory(Path))
    return fail(Path + ": cannot write: it is a folder");
  if (const std::error_code Code = replaceFile(Path.str(), Contents))
    return fail(Path + ": cannot write: " + Code.message());
  return Error::success();
}

Error appendToFile(const Twine &Path, StringRef Contents) {
  std::error_code Code;
  raw_fd_ostream Out(Path.str(), Code, sys::fs::OF_Append);
  if (!Code)
    Code = writeAll(Out, Contents);
  if (Code)
    return fail(Path + ": cannot write: " + Code.message());
  return Error::success();
}

Error refuseOverwrite(ArrayRef<std::string> Outputs,
                      ArrayRef<std::string> Inputs) {
  for (const std::string &Output : Outputs) {
    // "new/../a" names "a" as soon as its folder has been made.
    std::error_code Ignored;
    const std::string Target =
        std::filesystem::weakly_canonical(Output, Ignored);
    if (Output == "-" || !sys::fs::is_regular_file(Target))
      continue;
    for (const std::string &Input : Inputs)
      if (Input != "-" && sys::fs::equivalent(Input, Target))
        return fail(Output + ": is an input" +
                    (Input == Output ? "" : ", as " + Input) +
                    "; choose another output");
  }
  return Error::success();
}

Error makeFolder(const Twine &Path) {
  std::error_code Code;
  std::filesystem::create_directories(Path.str(), Code);
  if (Code)
    return fail(Path + ": cannot create the folder: " + Code.message());
  return Error::success();
}

std::string executablePath() { return sys::fs::getMainExecutable("", nullptr); }

Expected<ScratchFolder> ScratchFolder::create() {
  SmallString<128> Path;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Path);
  // LLVM's createUniqueDirectory would replace each % in TMPDIR.
  std::string Folder = (Path + "/sdcopt-XXXXXX").str();
  if (!mkdtemp(Folder.data()))
    return fail("cannot create a temporary folder (check TMPDIR): " +
                errnoAsErrorCode().message());
  return ScratchFolder(std::filesystem::absolute(Folder).string());
}

ScratchFolder::~ScratchFolder() {
  std::error_code Ignored;
  if (!Root.empty())
    std::filesystem::remove_all(Root, Ignored);
}

} // namespace sdc
