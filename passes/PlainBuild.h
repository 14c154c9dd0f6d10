// What ptxas makes of the module as it came, for each architecture of a build.
#ifndef SDCOPT_PASSES_PLAINBUILD_H
#define SDCOPT_PASSES_PLAINBUILD_H

#include "passes/Dataflow.h"
#include "passes/Harden.h"
#include "passes/Rounding.h"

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
  /// For the first architecture; empty if unknown.
  ptx::MachineCode codeOf(const llvm::Function &F) const;

  /// Pins F's reductions and rounding, and warns in Report where that cannot be
  /// exact.
  void pin(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses,
           FunctionReport &Report) const;
};

} // namespace sdc

#endif
