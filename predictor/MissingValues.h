// XGBoost does not save which value stood for "missing" in training. No feature
// is ever missing, but after `missing=0` the trees expect each 0 to be.
#ifndef SDCOPT_PREDICTOR_MISSINGVALUES_H
#define SDCOPT_PREDICTOR_MISSINGVALUES_H

#include "predictor/Features.h"
#include "support/Json.h"

#include "llvm/ADT/ArrayRef.h"

namespace sdc {

/// Whether these well-formed trees were fitted to data with missing values, and
/// show no sign that 0 was a value like any other.
bool mayTakeZeroAsMissing(const Json &Trees, llvm::ArrayRef<Feature> Columns);

} // namespace sdc

#endif
