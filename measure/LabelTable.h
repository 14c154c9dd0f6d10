// The CSV of labels, from our injector or any other; docs/formats.md has its
// columns.
#ifndef SDCOPT_MEASURE_LABELTABLE_H
#define SDCOPT_MEASURE_LABELTABLE_H

#include "predictor/Features.h"
#include "support/Error.h"

#include <string>

namespace sdc {

struct LabelRow {
  std::string Program;
  /// A file, relative to the table, and a line in it. Without them, Features.
  std::string Ptx;
  unsigned Line = 0;
  Label Outcomes;
  FeatureRow Features;
};

/// An error of Visit's gets the file and line put before it.
llvm::Error readLabels(const std::string &Path,
                       llvm::function_ref<llvm::Error(const LabelRow &)> Visit);

std::string labelsHeader();
std::string formatLabel(const LabelRow &Row);
/// For a table that gives features in place of PTX.
std::string rowsHeader();
std::string formatRow(const std::string &Program, const Example &Row);

} // namespace sdc

#endif
