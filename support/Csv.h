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
/// file may have them in any order and letter case, among others, below a
/// title, and between commas, semicolons or tabs. Columns after the first
/// Required may be absent, and are then empty. An error of Visit's gets the
/// file and line put before it. With MayBeCutOff, a last line that lacks both
/// its end and some cells is left out.
llvm::Error
readCsv(llvm::StringRef Text, llvm::StringRef File,
        llvm::ArrayRef<std::string> Columns,
        llvm::function_ref<llvm::Error(llvm::ArrayRef<std::string>)> Visit,
        size_t Required = SIZE_MAX, bool MayBeCutOff = false);

/// Reads 0.25, "0,25" or "25%".
llvm::Expected<double> parseDecimal(llvm::StringRef Column,
                                    llvm::StringRef Cell);

/// Reads a whole number, or says which column lacks one.
template <typename Number>
llvm::Error parseCell(llvm::StringRef Column, llvm::StringRef Cell,
                      Number &Into) {
  Cell = Cell.trim();
  // pandas writes 12.0 in a column that has gaps. But 12.000 may be thousands.
  const llvm::StringRef Whole = Cell.take_front(Cell.find_first_of(".,")),
                        Fraction = Cell.substr(Whole.size() + 1);
  if (Whole.getAsInteger(Cell.starts_with("0x") ? 0 : 10, Into) ||
      Fraction.size() == 3 || !Fraction.ltrim('0').empty())
    return fail("expected a whole number without separators in '" + Column +
                "', not '" + Cell.take_front(40) + "'");
  return llvm::Error::success();
}

} // namespace sdc

#endif
