// Protects a kernel by a dry launch on other multiprocessors, which must write
// what the real one does.
#ifndef SDCOPT_PASSES_SCHEMES_REHEARSAL_REHEARSALSCHEME_H
#define SDCOPT_PASSES_SCHEMES_REHEARSAL_REHEARSALSCHEME_H

#include "passes/schemes/Scheme.h"

namespace sdc {

class RehearsalScheme : public Scheme {
public:
  llvm::StringRef name() const override { return "rehearsal"; }
  std::string obstacle(llvm::Function &F, Session &S) const override;
  /// It is all or nothing, so the effort is ignored.
  llvm::Expected<Proposal> plan(llvm::Function &F, Session &S,
                                double Effort) const override;
  void apply(llvm::Function &F, Session &S, Handler &Runtime,
             const std::string &Place) const override;
};

/// Gives each kernel a version that is to be rehearsed, or notes why not.
llvm::Error addRehearsedVersions(llvm::Module &M, Session &S);

} // namespace sdc

#endif
