// Whole-file reads, atomic writes and scratch folders.
#ifndef SDCOPT_SUPPORT_FILES_H
#define SDCOPT_SUPPORT_FILES_H

#include "support/Error.h"

#include "llvm/ADT/ArrayRef.h"

#include <string>
#include <utility>

namespace sdc {

/// No input file may be larger than this.
inline constexpr uint64_t MaxFileBytes = uint64_t{1} << 30;

llvm::Expected<std::string> readFile(const llvm::Twine &Path);

/// As UTF-8, from that or from what a byte-order mark says. An archive, a
/// workbook or the like is refused by its name, with Remedy as the advice.
llvm::Expected<std::string> readText(const llvm::Twine &Path,
                                     llvm::StringRef Remedy = "");

/// Replaces Path whole or not at all. "-" is standard output.
llvm::Error writeFile(const llvm::Twine &Path, llvm::StringRef Contents);

/// If the process is killed meanwhile, only the start of Contents may arrive.
llvm::Error appendToFile(const llvm::Twine &Path, llvm::StringRef Contents);

/// Fails if an output is one of the inputs, through whatever links and by
/// whatever spelling. Empty names, "-" and all but regular files are ignored.
llvm::Error refuseOverwrite(llvm::ArrayRef<std::string> Outputs,
                            llvm::ArrayRef<std::string> Inputs);

llvm::Error makeFolder(const llvm::Twine &Path);

/// The real path of the running program.
std::string executablePath();

/// A private folder under TMPDIR, removed with all it holds.
class ScratchFolder {
public:
  static llvm::Expected<ScratchFolder> create();
  ScratchFolder(ScratchFolder &&Other) noexcept
      : Root(std::exchange(Other.Root, {})) {}
  ScratchFolder &operator=(ScratchFolder &&) = delete;
  ~ScratchFolder();

  const std::string &path() const { return Root; }
  std::string file(const llvm::Twine &Name) const {
    return (Root + "/" + Name).str();
  }

private:
  explicit ScratchFolder(std::string Root) : Root(std::move(Root)) {}
  std::string Root;
};

} // namespace sdc

#endif
