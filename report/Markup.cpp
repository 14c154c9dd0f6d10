#include "report/Markup.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace sdc::report {

/// The length of Text's first character, or 0 if XML does not allow it.
static size_t allowedLength(StringRef Text) {
  const UTF8 First = *Text.bytes_begin();
  if ((First < ' ' && First != '\t' && First != '\n') ||
      Text.starts_with("\uFFFE") || Text.starts_with("\uFFFF") ||
      !isLegalUTF8Sequence(Text.bytes_begin(), Text.bytes_end()))
    return 0;
  return getNumBytesForUTF8(First);
}

Markup::Markup(StringRef Text) {
  while (!Text.empty()) {
    const size_t Length = allowedLength(Text);
    if (Length == 0)
      Source += "\uFFFD";
    else if (StringRef("<>&\"'").contains(Text.front()))
      Source += "&#" + std::to_string(Text.front()) + ";";
    else
      Source += Text.take_front(Length);
    Text = Text.drop_front(std::max<size_t>(Length, 1));
  }
}

Markup tag(StringLiteral Name, ArrayRef<Attribute> Attributes,
           const Markup &Inside) {
  Markup Result;
  std::string &Out = Result.Source;
  Out = "<" + Name.str();
  for (const Attribute &Each : Attributes)
    Out += " " + Each.Name.str() + "=\"" + Markup(Each.Value).Source + "\"";
  Out += ">" + Inside.Source + "</" + Name.str() + ">";
  return Result;
}

Markup note(const Markup &Text) { return tag("p", {{"class", "note"}}, Text); }

Markup fold(const Markup &Heading, const Markup &Inside, bool Open) {
  const Markup Both = tag("summary", Heading) + Inside;
  return Open ? tag("details", {{"open", ""}}, Both) : tag("details", Both);
}

Markup bar(double Share, StringRef Class) {
  return tag("span",
             {{"class", "bar " + Class.str()},
              {"style", formatv("width:{0:F2}%", 100 * Share)}},
             {});
}

Table::Table(ArrayRef<StringRef> Headings) {
  std::vector<Markup> Cells;
  for (StringRef Heading : Headings) {
    IsNumeric.push_back(Heading.consume_front(">"));
    Cells.emplace_back(Heading);
  }
  Head = tag("tr", cells("th", Cells));
}

Markup Table::cells(StringLiteral Name, ArrayRef<Markup> Cells) const {
  assert(Cells.size() == IsNumeric.size());
  Markup Row;
  for (size_t I = 0; I < Cells.size(); ++I)
    Row += IsNumeric[I] ? tag(Name, {{"class", "n"}}, Cells[I])
                        : tag(Name, Cells[I]);
  return Row;
}

void Table::add(ArrayRef<Markup> Cells, ArrayRef<Attribute> OfRow) {
  Body += "\n" + tag("tr", OfRow, cells("td", Cells));
}

Markup Table::markup(StringRef Class) const {
  return tag("div", {{"class", "wide"}},
             tag("table", {{"class", Class.str()}},
                 tag("thead", Head) + tag("tbody", Body))) +
         "\n";
}

std::string percent(std::optional<double> Share) {
  return Share ? formatv("{0:P1}", *Share).str() : "–";
}

std::string times(std::optional<double> Ratio) {
  return Ratio ? formatv("{0:F2}×", *Ratio).str() : "–";
}

std::string whole(uint64_t Count) { return formatv("{0:N}", Count); }

std::string counted(uint64_t Count, StringRef Noun) {
  return whole(Count) + " " + Noun.str() + (Count == 1 ? "" : "s");
}

} // namespace sdc::report
