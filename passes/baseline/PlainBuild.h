// What ptxas makes of the module as it came, for each architecture of a build.
#ifndef SDCOPT_PASSES_BASELINE_PLAINBUILD_H
#define SDCOPT_PASSES_BASELINE_PLAINBUILD_H

#include "passes/interface/Build.h"
#include "ptx/Assembler.h"
#include "ptx/Gpus.h"
#include "ptx/Operation.h"

namespace sdc {

struct PlainBuild {
  /// Never empty. Rounding follows the first.
  std::vector<ptx::Assembler> Assemblers;
  /// One for each assembler; or none, if ptxas lacks one of the opcodes.
  std::vector<ptx::Assembled> Results;

  static llvm::Expected<PlainBuild> run(const ptx::Module &Source,
                                        const BuildContext &Build,
                                        bool WantsFrames,
                                        std::vector<std::string> &Warnings);

  /// The fewest that the function uses on any architecture; 0 if unknown.
  unsigned registersOf(llvm::StringRef Function) const;
  bool relocatable() const { return Assemblers.front().relocatable(); }
  uint64_t constantRoom() const;
  /// Empty if unknown.
  const ptx::MachineCode &codeOf(const llvm::Function &F,
                                 size_t Architecture = 0) const;
  /// The first architecture's.
  const ptx::Gpu &gpu() const {
    return ptx::gpuOf(Assemblers.front().Architecture);
  }
};

} // namespace sdc

#endif
