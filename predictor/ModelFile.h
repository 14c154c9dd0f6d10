// Checks a model file before XGBoost, which trusts its input, sees it.
#ifndef SDCOPT_PREDICTOR_MODELFILE_H
#define SDCOPT_PREDICTOR_MODELFILE_H

#include "predictor/Features.h"
#include "support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace sdc {

/// What sdcopt keeps among an XGBoost model's attributes.
inline constexpr char VersionAttribute[] = "sdcopt_version",
                      SeverityAttribute[] = "sdcopt_severity",
                      ModelVersion[] = "1";
/// A user sets this one, to what `missing` was in training.
inline constexpr char MissingAttribute[] = "sdcopt_missing";

struct ModelFile {
  /// In a form that XGBoost 1.7 to 3 all read alike.
  std::string Text;
  /// Its inputs, in its order: any of our features.
  std::vector<Feature> Columns;
  /// The severity tree's JSON, if it has one.
  std::optional<std::string> Severity;
  /// The value that takes each split's default branch.
  float Missing = NAN;
};

llvm::Expected<ModelFile> checkModelFile(llvm::StringRef Text);

} // namespace sdc

#endif
