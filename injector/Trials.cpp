#include "injector/Trials.h"

#include "support/Csv.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>
#include <numeric>

using namespace llvm;

namespace sdc {

template <typename Row, typename Visitor>
static void forEachColumn(Row &T, Visitor Visit) {
  Visit("trial", T.Number);
  Visit("launch", T.Launch);
  Visit("kernel", T.Kernel);
  Visit("module", T.Module);
  Visit("thread", T.Thread);
  Visit("execution", T.Execution);
  Visit("offset", T.Offset);
  Visit("sass", T.Sass);
  Visit("destination", T.Destination);
  Visit("keep", T.Keep);
  Visit("flip", T.Flip);
  Visit("outcome", T.Result);
  Visit("error", T.Error);
  Visit("ptx_line", T.PtxLine);
  Visit("ptx", T.Ptx);
  Visit("source_file", T.SourceFile);
  Visit("source_line", T.SourceLine);
}

static std::string toCell(const std::string &Text) { return Text; }
static std::string toCell(std::unsigned_integral auto Number) {
  return utostr(Number);
}
static std::string toCell(Outcome O) {
  return OutcomeNames[static_cast<size_t>(O)].str();
}
static std::string toCell(double Number) {
  char Text[32];
  return {Text, std::to_chars(Text, std::end(Text), Number).ptr};
}
template <typename T> static std::string toCell(const std::optional<T> &Value) {
  return Value ? toCell(*Value) : "";
}

static Error fromCell(StringRef, StringRef Cell, std::string &Into) {
  Into = Cell.str();
  return Error::success();
}
static Error fromCell(StringRef Column, StringRef Cell,
                      std::unsigned_integral auto &Into) {
  return parseCell(Column, Cell, Into);
}
static Error fromCell(StringRef, StringRef Cell, Outcome &Into) {
  const auto *Found = find(OutcomeNames, Cell.lower());
  if (Found == OutcomeNames.end())
    return fail("unknown outcome '" + Cell.take_front(40) + "'");
  Into = static_cast<Outcome>(Found - OutcomeNames.begin());
  return Error::success();
}
static Error fromCell(StringRef Column, StringRef Cell, double &Into) {
  SDC_TRY(Value, parseDecimal(Column, Cell));
  Into = Value;
  return Value >= 0 ? Error::success()
                    : fail("'" + Column + "' must not be negative");
}
template <typename T>
static Error fromCell(StringRef Column, StringRef Cell,
                      std::optional<T> &Into) {
  return Cell.empty() ? Error::success()
                      : fromCell(Column, Cell, Into.emplace());
}

static std::vector<std::string> columns() {
  std::vector<std::string> Names;
  const Trial Any;
  forEachColumn(
      Any, [&](const char *Name, const auto &) { Names.emplace_back(Name); });
  return Names;
}

std::string trialsHeader() { return formatCsvRow(columns()); }

std::string formatTrial(const Trial &Row) {
  std::vector<std::string> Cells;
  forEachColumn(Row, [&](const char *, const auto &Field) {
    Cells.push_back(toCell(Field));
  });
  return formatCsvRow(Cells);
}

Expected<std::vector<Trial>> parseTrials(StringRef Text, StringRef File) {
  std::vector<Trial> Rows;
  const auto ReadRow = [&](ArrayRef<std::string> Cells) {
    std::string Problem;
    forEachColumn(Rows.emplace_back(), [&](const char *Name, auto &Field) {
      if (Error Failure = fromCell(Name, Cells.consume_front(), Field))
        Problem = toString(std::move(Failure));
    });
    return Problem.empty() ? Error::success() : fail(Problem);
  };
  SDC_CHECK(readCsv(Text, File, columns(), ReadRow, /*Required=*/SIZE_MAX,
                    /*MayBeCutOff=*/true));
  return Rows;
}

uint64_t OutcomeCounts::injected() const {
  return std::accumulate(Counts.begin(), Counts.end(), uint64_t{0}) -
         (*this)[Outcome::Unreached];
}

} // namespace sdc
