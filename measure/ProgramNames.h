// Decides which labels belong to one program. That sets their weight in
// training, and what an evaluation leaves out.
#ifndef SDCOPT_MEASURE_PROGRAMNAMES_H
#define SDCOPT_MEASURE_PROGRAMNAMES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <set>
#include <string>

namespace sdc {

using WarningReceiver = llvm::function_ref<void(const std::string &)>;

/// What one campaign or table says of the program behind some of its labels.
struct ProgramOrigin {
  /// Of the campaign, the table or the PTX, for messages.
  std::string Path;
  std::string Name;
  /// Name stands in a table's column, and is not just that of a file.
  bool IsDeclared = false;
  /// The fingerprints of its PTX; none where rows give their features.
  std::set<std::string> Code;
};

/// A name for each. Those of one name are one program if they share PTX, or if
/// both declare it. Otherwise a hash is added to tell them apart.
std::vector<std::string> namePrograms(llvm::ArrayRef<ProgramOrigin> Origins,
                                      WarningReceiver Warn);

} // namespace sdc

#endif
