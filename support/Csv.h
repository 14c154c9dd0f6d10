// Comma-separated tables with a header, as in RFC 4180.
#ifndef SDCOPT_SUPPORT_CSV_H
#define SDCOPT_SUPPORT_CSV_H

#include "support/Error.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <concepts>
#include <string>

namespace sdc {

/// One record, with its line end.
std::string formatCsvRow(llvm::ArrayRef<std::string> Cells);

/// Calls Visit for each record, with the trimmed cells of Columns, whose names
/// are in lower case, in that order. The file may have them in any order and
/// letter case, among others, below a title, and between commas, semicolons or
/// tabs. Columns after the first Required may be absent, and are then empty. An
/// error of Visit's gets the file and line put before it. With MayBeCutOff, a
/// last line that lacks both its end and some cells is left out.
llvm::Error
readCsv(llvm::StringRef Text, llvm::StringRef File,
        llvm::ArrayRef<std::string> Columns,
        llvm::function_ref<llvm::Error(llvm::ArrayRef<std::string>)> Visit,
        size_t Required = SIZE_MAX, bool MayBeCutOff = false);

/// Reads 0.25, "0,25" or "25%".
llvm::Expected<double> parseDecimal(llvm::StringRef Column,
                                    llvm::StringRef Cell);

/// Reads 12, 0xc, 12.0 or 1.2e+01, or says which column lacks a whole number.
llvm::Expected<uint64_t> parseWhole(llvm::StringRef Column,
                                    llvm::StringRef Cell, uint64_t Largest);

template <std::unsigned_integral Number>
llvm::Error parseCell(llvm::StringRef Column, llvm::StringRef Cell,
                      Number &Into) {
  SDC_TRY(Value, parseWhole(Column, Cell, std::numeric_limits<Number>::max()));
  Into = Value;
  return llvm::Error::success();
}

} // namespace sdc

#endif
