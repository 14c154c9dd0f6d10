#include "driver/ReportFiles.h"

#include "support/Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;

namespace sdc::driver {

static bool namesFolder(StringRef Path) {
  return Path.ends_with("/") || sys::fs::is_directory(Path);
}

Error checkReportPath(StringRef Path) {
  if (namesFolder(Path))
    return makeFolder(Path);
  const StringRef Folder = sys::path::parent_path(Path);
  if (!Folder.empty() && !sys::fs::is_directory(Folder))
    return fail(Path + ": cannot write the report: no such folder");
  return Error::success();
}

static Error saveInFolder(StringRef Folder, ArrayRef<FunctionReport> Functions,
                          StringRef Module) {
  SDC_CHECK(makeFolder(Folder));
  if (!Module.empty())
    return writeFile(Folder + "/" + utohexstr(xxh3_64bits(Module)) + ".json",
                     formatReport(Functions));
  std::map<std::string, std::vector<FunctionReport>> Files;
  for (const FunctionReport &F : Functions) {
    const std::string Place = F.Object.empty()
                                  ? std::filesystem::absolute(F.Source).string()
                                  : F.Object;
    Files[sys::path::filename(F.Source).take_back(128).str() + "-" +
          utohexstr(xxh3_64bits(Place), true, 16)]
        .push_back(F);
  }
  for (const auto &[Name, Entries] : Files)
    SDC_CHECK(writeFile(Folder + "/" + Name + ".json", formatReport(Entries)));
  return Error::success();
}

static Error addToFile(StringRef Path, ArrayRef<FunctionReport> Functions) {
  // The file itself is replaced, so the compilers of a parallel build take
  // turns by its folder.
  const int Folder =
      open(std::filesystem::absolute(Path.str()).parent_path().c_str(),
           O_RDONLY | O_CLOEXEC);
  const scope_exit Close([&] { close(Folder); });
  flock(Folder, LOCK_EX);

  std::vector<FunctionReport> All;
  if (sys::fs::is_regular_file(Path))
    if (const auto Text = expectedToOptional(readFile(Path)))
      All = expectedToOptional(parseReport(*Text, Path)).value_or(All);
  StringSet<> Remade;
  for (const FunctionReport &F : Functions)
    Remade.insert(F.Object);
  erase_if(All, [&](const FunctionReport &F) {
    return Remade.contains(F.Object) || !sys::fs::exists(F.Object);
  });
  append_range(All, Functions);
  stable_sort(All, [](const FunctionReport &A, const FunctionReport &B) {
    return std::tie(A.Source, A.Object) < std::tie(B.Source, B.Object);
  });
  return writeFile(Path, formatReport(All));
}

Error saveReport(StringRef Path, ArrayRef<FunctionReport> Functions,
                 StringRef Module) {
  if (Path.empty())
    return Error::success();
  if (namesFolder(Path))
    return saveInFolder(Path, Functions, Module);
  if (Path != "-" && Module.empty() &&
      none_of(Functions,
              [](const FunctionReport &F) { return F.Object.empty(); }))
    return addToFile(Path, Functions);
  return writeFile(Path, formatReport(Functions));
}

} // namespace sdc::driver
