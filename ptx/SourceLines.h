// Where each instruction came from, by a module's `.loc` directives.
#ifndef SDCOPT_PTX_SOURCELINES_H
#define SDCOPT_PTX_SOURCELINES_H

#include "ptx/Parser.h"

#include <map>

namespace sdc::ptx {

struct SourceLine {
  llvm::StringRef File;
  /// 0 if it is unknown.
  unsigned Line = 0;
};

struct Origin {
  const Statement *Instruction = nullptr;
  /// Its own line; and the line of the function that it was inlined into.
  SourceLine Inner, Outer;
};

class SourceLines {
public:
  explicit SourceLines(const Module &Source);
  /// By Site::Index.
  std::vector<Origin> of(const Function &F) const;

private:
  std::map<llvm::StringRef, std::string> Files;
};

} // namespace sdc::ptx

#endif
