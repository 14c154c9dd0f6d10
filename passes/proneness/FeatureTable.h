// From PTX text to features, for tools that change no code.
#ifndef SDCOPT_PASSES_PRONENESS_FEATURETABLE_H
#define SDCOPT_PASSES_PRONENESS_FEATURETABLE_H

#include "predictor/Features.h"
#include "support/Error.h"

#include <string>
#include <vector>

namespace sdc {

/// An instruction that writes a register.
struct FeatureTableRow {
  std::string Function, Mnemonic;
  unsigned Index = 0, Line = 0;
  FeatureRow Features;
};

llvm::Expected<std::vector<FeatureTableRow>>
extractFeatures(llvm::StringRef Ptx, llvm::StringRef File,
                llvm::StringRef ProfilePath = "");

std::string formatFeatures(const std::vector<FeatureTableRow> &Rows);

} // namespace sdc

#endif
