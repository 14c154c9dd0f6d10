// Comma-separated tables with a header, as in RFC 4180.
#ifndef SDCOPT_SUPPORT_CSV_H
#define SDCOPT_SUPPORT_CSV_H

#include "support/Error.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <string>

namespace sdc {

/// One record, with its line end.
std::string formatCsvRow(llvm::ArrayRef<std::string> Cells);

/// Calls Visit for each record, with the cells of Columns in that order. The
/// file may have them in any order and letter case, among others. An error of
/// Visit's gets the file and line put before it.
llvm::Error
readCsv(llvm::StringRef Text, llvm::StringRef File,
        llvm::ArrayRef<std::string> Columns,
        llvm::function_ref<llvm::Error(llvm::ArrayRef<std::string>)> Visit);

/// Reads a whole number, or says which column lacks one.
template <typename Number>
llvm::Error parseCell(llvm::StringRef Column, llvm::StringRef Cell,
                      Number &Into) {
  if (Cell.trim().getAsInteger(Cell.starts_with("0x") ? 0 : 10, Into))
    return fail("expected a whole number in '" + Column + "', not '" +
                Cell.take_front(40) + "'");
  return llvm::Error::success();
}

} // namespace sdc

#endif
