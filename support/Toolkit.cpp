#include "support/Toolkit.h"

#include "support/Files.h"
#include "support/Process.h"

#include <filesystem>

using namespace llvm;

namespace sdc {

static std::string rootOfProgram(const std::string &Path) {
  std::error_code Ignored;
  return std::filesystem::canonical(Path, Ignored).parent_path().parent_path();
}

std::vector<std::string> toolkitRoots() {
  std::vector<std::string> Roots;
  if (const auto Nvcc = findProgram("nvcc"))
    Roots.push_back(rootOfProgram(*Nvcc));
  for (const char *Variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const char *Root = getenv(Variable))
      Roots.emplace_back(Root);
  Roots.emplace_back("/usr/local/cuda");
  Roots.push_back(rootOfProgram(executablePath()));
  return Roots;
}

Expected<std::string> findCudaTool(StringRef Name) {
  std::vector<std::string> Folders = toolkitRoots();
  for (std::string &Folder : Folders)
    Folder += "/bin";
  if (const auto Path = findProgram(Name, Folders))
    return *Path;
  return fail("cannot find " + Name +
              ", which is part of the CUDA toolkit; add its folder to PATH");
}

std::string toolkitRelease() {
  Expected<Captured> Ran = capture({{"nvcc", "--version"}});
  if (!Ran) {
    consumeError(Ran.takeError());
    return "";
  }
  return StringRef(Ran->Output).split("release ").second.split(',').first.str();
}

} // namespace sdc
