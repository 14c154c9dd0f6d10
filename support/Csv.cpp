#include "support/Csv.h"

#include "llvm/ADT/StringExtras.h"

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
static bool takeRecord(StringRef &Text, size_t &Line,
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
    Line += C == '\n';
    if (C == '"' && (Quoted || Cells.back().empty()))
      Quoted = !Quoted;
    else if (Quoted || !StringRef(",\r\n").contains(C))
      Cells.back() += C;
    else if (C == ',')
      Cells.emplace_back();
    else if (C == '\n' || !Text.starts_with("\n"))
      break;
  }
  return !Quoted;
}

Error readCsv(StringRef Text, StringRef File, ArrayRef<std::string> Columns,
              function_ref<Error(ArrayRef<std::string>)> Visit) {
  Text.consume_front("\xEF\xBB\xBF");
  std::vector<std::string> Cells, Picked(Columns.size());
  std::vector<size_t> Positions;
  size_t Width = 0;
  for (size_t Next = 1; !Text.empty();) {
    const size_t Line = Next;
    if (!takeRecord(Text, Next, Cells))
      return failAt(File, Line, "a quotation never ends");
    if (all_of(Cells, [](StringRef Cell) { return Cell.trim().empty(); }))
      continue;
    if (!Width) {
      Width = Cells.size();
      for (const std::string &Name : Columns) {
        const auto Matches = [&](StringRef Cell) {
          return Cell.trim().equals_insensitive(Name);
        };
        if (count_if(Cells, Matches) != 1)
          return failAt(File, Line,
                        "expected a comma-separated header with one column '" +
                            Name + "'");
        Positions.push_back(find_if(Cells, Matches) - Cells.begin());
      }
      continue;
    }
    if (Cells.size() != Width)
      return failAt(File, Line,
                    Twine(Cells.size()) + " cells, where the header has " +
                        Twine(Width));
    for (const auto [Cell, Position] : zip(Picked, Positions))
      Cell = std::move(Cells[Position]);
    if (Error Failure = Visit(Picked))
      return failAt(File, Line, toString(std::move(Failure)));
  }
  return Width ? Error::success() : failAt(File, 1, "the table is empty");
}

} // namespace sdc
