// Protects a function by running chosen instructions twice, side by side.
#ifndef SDCOPT_PASSES_SCHEMES_TWIN_TWINSCHEME_H
#define SDCOPT_PASSES_SCHEMES_TWIN_TWINSCHEME_H

#include "passes/schemes/Scheme.h"

namespace sdc {

class TwinScheme : public Scheme {
public:
  llvm::StringRef name() const override { return "twin"; }
  /// None: an instruction that cannot be repeated is only left out.
  std::string obstacle(llvm::Function &, Session &) const override {
    return "";
  }
  llvm::Expected<Proposal> plan(llvm::Function &F, Session &S,
                                double Effort) const override;
  void apply(llvm::Function &F, Session &S, Handler &Runtime,
             const std::string &Place) const override;
};

} // namespace sdc

#endif
