// Checks a model file before XGBoost, which trusts its input, sees it.
#ifndef SDCOPT_PREDICTOR_MODELFILE_H
#define SDCOPT_PREDICTOR_MODELFILE_H

#include "support/Error.h"

#include <optional>
#include <string>

namespace sdc {

/// What sdcopt keeps among an XGBoost model's attributes.
inline constexpr char VersionAttribute[] = "sdcopt_version",
                      SeverityAttribute[] = "sdcopt_severity",
                      ModelVersion[] = "1";

/// Gives the severity tree's JSON, if the model has one.
llvm::Expected<std::optional<std::string>> checkModelFile(llvm::StringRef Text);

} // namespace sdc

#endif
