#include "report/Markup.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace sdc::report {

Markup::Markup(StringRef Text) {
  const std::string Valid = json::fixUTF8(Text);
  for (Text = Valid; !Text.empty();) {
    // XML allows neither these two, nor most control characters.
    if (Text.consume_front("\uFFFE") || Text.consume_front("\uFFFF")) {
      Source += "\uFFFD";
      continue;
    }
    const unsigned char C = Text.front();
    Text = Text.drop_front();
    if (C < ' ' && C != '\t' && C != '\n')
      Source += "\uFFFD";
    else if (StringRef("<>&\"'").contains(C))
      Source += "&#" + std::to_string(C) + ";";
    else
      Source += C;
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

std::string interval(const std::optional<Coverage> &C) {
  return C ? percent(C->Low) + " to " + percent(C->High) : "";
}

std::string times(std::optional<double> Ratio) {
  return Ratio ? formatv("{0:F2}×", *Ratio).str() : "–";
}

std::string whole(uint64_t Count) { return formatv("{0:N}", Count); }

std::string counted(uint64_t Count, StringRef Noun) {
  return whole(Count) + " " + Noun.str() + (Count == 1 ? "" : "s");
}

} // namespace sdc::report
