#include "support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <filesystem>

using namespace llvm;

namespace sdc {

Expected<std::string> readFile(const Twine &Path) {
  uint64_t Size = 0;
  if (!sys::fs::file_size(Path, Size) && Size > MaxFileBytes)
    return fail(Path + ": larger than the limit of 1 GiB");
  auto Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return fail(Path + ": cannot read: " + Buffer.getError().message());
  return (*Buffer)->getBuffer().str();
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
  auto Temporary = sys::fs::TempFile::create(Target + ".tmp-%%%%%%");
  if (!Temporary)
    return errorToErrorCode(Temporary.takeError());
  raw_fd_ostream Out(Temporary->FD, /*shouldClose=*/false);
  if (const std::error_code Code = writeAll(Out, Contents)) {
    consumeError(Temporary->discard());
    return Code;
  }
  return errorToErrorCode(Temporary->keep(Target));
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
  if (const std::error_code Code =
          sys::fs::createUniqueDirectory("sdcopt", Path))
    return fail("cannot create a temporary folder (check TMPDIR): " +
                Code.message());
  return ScratchFolder(std::filesystem::absolute(Path.c_str()).string());
}

ScratchFolder::~ScratchFolder() {
  std::error_code Ignored;
  if (!Root.empty())
    std::filesystem::remove_all(Root, Ignored);
}

} // namespace sdc
