#include "measure/LabelTable.h"

#include "support/Csv.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <set>

using namespace llvm;

namespace sdc {

static constexpr unsigned LabelsVersion = 1, MostLabelTrials = 1'000'000'000;

static std::string levelColumn(double Level) {
  return formatv("above_1e{0}", std::lround(std::log10(Level)));
}

static std::vector<std::string> writtenColumns() {
  std::vector<std::string> Names{"version", "program", "ptx",     "line",
                                 "trials",  "sdcs",    "measured"};
  append_range(Names, map_range(ErrorLevels, levelColumn));
  return Names;
}

std::string labelsHeader() { return formatCsvRow(writtenColumns()); }

static void appendCounts(const Label &L, std::vector<std::string> &Cells) {
  for (const unsigned Count : {L.Trials, L.Sdcs, L.Measured})
    Cells.push_back(utostr(Count));
  for (const unsigned Count : L.Above)
    Cells.push_back(utostr(Count));
}

std::string formatLabel(const LabelRow &Row) {
  std::vector<std::string> Cells{utostr(LabelsVersion), Row.Program, Row.Ptx,
                                 utostr(Row.Line)};
  appendCounts(Row.Outcomes, Cells);
  return formatCsvRow(Cells);
}

std::string rowsHeader() {
  std::vector<std::string> Names = writtenColumns();
  Names.erase(Names.begin() + 2, Names.begin() + 4);
  append_range(Names, map_range(FeatureNames, std::mem_fn(&StringRef::str)));
  return formatCsvRow(Names);
}

std::string formatRow(const std::string &Program, const Example &Row) {
  std::vector<std::string> Cells{utostr(LabelsVersion), Program};
  appendCounts(Row.Outcomes, Cells);
  for (const float Value : Row.Features.Values)
    Cells.push_back(
        Value == Absent ? "" : formatv("{0}", format("%.9g", Value)).str());
  return formatCsvRow(Cells);
}

using CellOf = function_ref<StringRef(StringRef Column)>;

static Error readOutcomes(CellOf Cell, Label &L) {
  const auto Count = [&](StringRef Column, unsigned Most,
                         unsigned &Into) -> Error {
    SDC_CHECK(parseCell(Column, Cell(Column), Into));
    return Into <= Most ? Error::success()
                        : fail("'" + Column + "' is " + Twine(Into) +
                               ", and can be at most " + Twine(Most) + " here");
  };
  SDC_CHECK(Count("trials", MostLabelTrials, L.Trials));
  if (!Cell("sdcs").empty()) {
    SDC_CHECK(Count("sdcs", L.Trials, L.Sdcs));
  } else if (!Cell("sdc_rate").empty()) {
    SDC_TRY(Rate, parseDecimal("sdc_rate", Cell("sdc_rate")));
    if (!(Rate >= 0 && Rate <= 1))
      return fail("'sdc_rate' must lie from 0 to 1, or end in '%'");
    L.Sdcs = std::lround(Rate * L.Trials);
  } else if (L.Trials) {
    return fail("expected a value in a column 'sdcs' or 'sdc_rate'");
  }
  if (all_of(ErrorLevels,
             [&](double Level) { return Cell(levelColumn(Level)).empty(); }))
    return Error::success();
  L.Measured = L.Sdcs;
  if (!Cell("measured").empty())
    SDC_CHECK(Count("measured", L.Sdcs, L.Measured));
  unsigned Most = L.Measured;
  for (const auto [Level, Above] : zip(ErrorLevels, L.Above)) {
    SDC_CHECK(Count(levelColumn(Level), Most, Above));
    Most = Above;
  }
  return Error::success();
}

static Error readInstruction(CellOf Cell, LabelRow &Row) {
  Row.Ptx = Cell("ptx");
  if (!Row.Ptx.empty())
    return parseCell("line", Cell("line"), Row.Line);
  if (!Cell("line").empty() && Cell(FeatureNames.front()).empty())
    return fail("'line' is given, but 'ptx' is blank or absent; name the file "
                "on every row");
  for (const auto [Index, Name, Value] :
       enumerate(FeatureNames, Row.Features.Values)) {
    Value = Absent;
    if (Cell(Name).empty() && Index >= FirstFeatures)
      continue;
    if (Cell(Name).empty())
      return fail("expected a file in a column 'ptx', or else every column of "
                  "`sdctool features`; '" +
                  Name + "' is missing");
    SDC_TRY(Number, parseDecimal(Name, Cell(Name)));
    Value = Number;
    if (!std::isfinite(Value))
      return fail("'" + Name + "' is not finite");
  }
  return Error::success();
}

namespace {

/// Merged cells are saved as one name and then blanks, but a blank also asks
/// for the default. Only the PTX can tell which is meant.
class ProgramColumn {
public:
  /// The row's program; empty for the default.
  Expected<std::string> next(StringRef Program, StringRef Ptx) {
    if (!Program.empty()) {
      if (Unnamed.contains(Ptx.str()))
        return fail("'program' is '" + Program +
                    "' here, and blank in an earlier row of the same code; "
                    "fill it in on every row");
      NameAbove = Program;
      PtxAbove = Ptx;
    } else if (NameAbove.empty()) {
      Unnamed.insert(Ptx.str());
    } else if (Ptx.empty() || Ptx != PtxAbove) {
      return fail("'program' is blank below '" + NameAbove +
                  "', as merged cells leave it; fill it in on every row");
    }
    return NameAbove;
  }

private:
  std::string NameAbove, PtxAbove;
  std::set<std::string> Unnamed;
};

} // namespace

Error readLabels(const std::string &Path,
                 function_ref<Error(const LabelRow &)> Visit) {
  SDC_TRY(Text, readText(Path, "save it as plain CSV"));
  std::vector<std::string> Names{"trials", "sdc_rate"};
  for (const std::string &Name : writtenColumns())
    if (Name != "trials")
      Names.push_back(Name);
  append_range(Names, map_range(FeatureNames, std::mem_fn(&StringRef::str)));
  ProgramColumn Programs;
  const auto ReadRow = [&](ArrayRef<std::string> Cells) -> Error {
    const auto Cell = [&](StringRef Column) {
      return StringRef(Cells[find(Names, Column) - Names.begin()]);
    };
    unsigned Version = LabelsVersion;
    if (!Cell("version").empty())
      SDC_CHECK(parseCell("version", Cell("version"), Version));
    if (Version != LabelsVersion)
      return fail("format version " + Twine(Version) +
                  " is not known to this sdcopt, which reads version " +
                  Twine(LabelsVersion));
    // A join with the table of features leaves these for what was not injected.
    if (Cell("trials").empty() && Cell("sdcs").empty() &&
        Cell("sdc_rate").empty())
      return Cell("program").empty()
                 ? Error::success()
                 : Programs.next(Cell("program"), Cell("ptx")).takeError();
    LabelRow Row;
    SDC_CHECK(readOutcomes(Cell, Row.Outcomes));
    SDC_CHECK(readInstruction(Cell, Row));
    SDC_TRY(Program, Programs.next(Cell("program"), Row.Ptx));
    Row.Program = Program;
    return Visit(Row);
  };
  return readCsv(Text, Path, Names, ReadRow, /*Required=*/1);
}

} // namespace sdc
