#include "support/Csv.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>
#include <cmath>

using namespace llvm;

namespace sdc {

std::string formatCsvRow(ArrayRef<std::string> Cells) {
  std::string Row;
  for (const auto [Index, Cell] : enumerate(Cells)) {
    Row += Index ? "," : "";
    if (Cell.find_first_of(",\"\r\n") == std::string::npos)
      Row += Cell;
    else
      Row += '"' + join(split(Cell, '"'), "\"\"") + '"';
  }
  return Row + "\n";
}

/// Takes one record off Text. False if a quotation never ends.
static bool takeRecord(StringRef &Text, char Separator, size_t &Line,
                       std::vector<std::string> &Cells) {
  Cells.assign(1, "");
  bool Quoted = false;
  while (!Text.empty()) {
    if (Quoted && Text.consume_front("\"\"")) {
      Cells.back() += '"';
      continue;
    }
    const char C = Text.front();
    Text = Text.drop_front();
    Line += C == '\n' || (C == '\r' && !Text.starts_with("\n"));
    if (C == '"' && (Quoted || StringRef(Cells.back()).ltrim(' ').empty()))
      Quoted = !Quoted;
    else if (Quoted || (C != Separator && C != '\r' && C != '\n'))
      Cells.back() += C;
    else if (C == Separator)
      Cells.emplace_back();
    else if (C == '\n' || !Text.starts_with("\n"))
      break;
  }
  return !Quoted;
}

namespace {

struct Header {
  char Separator = ',';
  /// What follows it, and the line on which that starts.
  StringRef Rest;
  size_t NextLine = 1;
  std::vector<std::string> Names;

  /// Where Column stands. "SDC rate" serves for "sdc_rate", if that is absent.
  SmallVector<size_t> matching(StringRef Column) const {
    SmallVector<size_t> Exact, Spaced;
    for (const auto [Index, Name] : enumerate(Names)) {
      std::string Plain = StringRef(Name).trim().lower();
      if (Plain == Column)
        Exact.push_back(Index);
      replace(Plain, ' ', '_');
      if (Plain == Column)
        Spaced.push_back(Index);
    }
    return Exact.empty() ? Spaced : Exact;
  }
};

} // namespace

/// Among the first records, the one that names most of Columns.
static Header findHeader(StringRef Text, ArrayRef<std::string> Columns) {
  constexpr int RecordsTried = 32;
  Header Best;
  ptrdiff_t Most = 0;
  for (const char Separator : {',', ';', '\t'}) {
    Header At{Separator, Text};
    for (int Record = 0; Record < RecordsTried && !At.Rest.empty(); ++Record) {
      takeRecord(At.Rest, Separator, At.NextLine, At.Names);
      const ptrdiff_t Found = count_if(Columns, [&](StringRef Column) {
        return !At.matching(Column).empty();
      });
      if (Found > Most)
        std::tie(Best, Most) = std::tie(At, Found);
    }
  }
  return Best;
}

Error readCsv(StringRef Text, StringRef File, ArrayRef<std::string> Columns,
              function_ref<Error(ArrayRef<std::string>)> Visit, size_t Required,
              bool MayBeCutOff) {
  if (Text.trim().empty())
    return failAt(File, 1, "the table is empty");
  Header Head = findHeader(Text, Columns);
  const size_t Width = Head.Names.size();
  // An absent column reads an empty cell past the end.
  std::vector<size_t> Positions;
  for (const auto [Index, Name] : enumerate(Columns)) {
    const auto Found = Head.matching(Name);
    if (Found.size() > 1 || (Found.empty() && Index < Required))
      return failAt(File, std::max<size_t>(Head.NextLine - 1, 1),
                    "expected a header with one column '" + Name + "'");
    Positions.push_back(Found.empty() ? Width : Found.front());
  }
  const auto IsBlank = [](StringRef Cell) { return Cell.trim().empty(); };
  std::vector<std::string> Cells, Picked(Columns.size());
  while (!Head.Rest.empty()) {
    const size_t Line = Head.NextLine;
    const bool IsClosed =
        takeRecord(Head.Rest, Head.Separator, Head.NextLine, Cells);
    if (MayBeCutOff && Head.NextLine == Line && Head.Rest.empty() &&
        (!IsClosed || Cells.size() < Width))
      break;
    if (!IsClosed)
      return failAt(File, Line, "a quotation never ends");
    if (all_of(Cells, IsBlank))
      continue;
    if (Cells.size() < Width || !all_of(drop_begin(Cells, Width), IsBlank))
      return failAt(File, Line,
                    Twine(Cells.size()) + " cells, where the header has " +
                        Twine(Width));
    Cells.resize(Width + 1);
    for (const auto [Cell, Position] : zip(Picked, Positions))
      Cell = StringRef(Cells[Position]).trim();
    if (Error Failure = Visit(Picked))
      return failAt(File, Line, toString(std::move(Failure)));
  }
  return Error::success();
}

Expected<uint64_t> parseWhole(StringRef Column, StringRef Cell,
                              uint64_t Largest) {
  Cell = Cell.trim();
  // pandas writes 12.0 in a column that has gaps. But 12.000 may be thousands.
  const StringRef Whole = Cell.take_front(Cell.find_first_of(".,")),
                  Fraction = Cell.substr(Whole.size() + 1);
  if (uint64_t Value = 0;
      !Whole.getAsInteger(Cell.starts_with("0x") ? 0 : 10, Value) &&
      Fraction.size() != 3 && Fraction.ltrim('0').empty() && Value <= Largest)
    return Value;
  // R writes 100000 as 1e+05. A double holds whole numbers up to 2^53.
  if (const auto Value = expectedToOptional(parseDecimal(Column, Cell));
      Value && Cell.contains_insensitive("e+") &&
      *Value == std::floor(*Value) && *Value >= 0 &&
      *Value <= std::min<double>(Largest, 0x1p53))
    return static_cast<uint64_t>(*Value);
  return fail("expected a whole number without separators in '" + Column +
              "', not '" + Cell.take_front(40) + "'");
}

Expected<double> parseDecimal(StringRef Column, StringRef Cell) {
  StringRef Digits = Cell.trim();
  const double Unit = Digits.consume_back("%") ? 100 : 1;
  std::string Text = Digits.rtrim().str();
  replace(Text, ',', '.');
  double Value = 0;
  const char *End = Text.data() + Text.size();
  if (const auto Read = std::from_chars(Text.data(), End, Value);
      Read.ptr != End || Read.ec != std::errc())
    return fail("expected a number in '" + Column + "', not '" +
                Cell.take_front(40) + "'");
  return Value / Unit;
}

} // namespace sdc
