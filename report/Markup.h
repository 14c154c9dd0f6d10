// HTML and SVG that are escaped by construction: a string becomes markup only
// as text, and only a literal can name an element or an attribute.
#ifndef SDCOPT_REPORT_MARKUP_H
#define SDCOPT_REPORT_MARKUP_H

#include "measure/Coverage.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace sdc::report {

struct Attribute {
  llvm::StringLiteral Name;
  std::string Value;
};

class Markup {
public:
  Markup() = default;
  /// Control characters and bytes that are not UTF-8 become U+FFFD.
  Markup(llvm::StringRef Text);
  Markup(const std::string &Text) : Markup(llvm::StringRef(Text)) {}
  Markup(const char *Text) : Markup(llvm::StringRef(Text)) {}

  Markup &operator+=(const Markup &More) {
    Source += More.Source;
    return *this;
  }
  friend Markup operator+(Markup Left, const Markup &Right) {
    Left += Right;
    return Left;
  }
  friend Markup tag(llvm::StringLiteral Name,
                    llvm::ArrayRef<Attribute> Attributes, const Markup &Inside);

  bool empty() const { return Source.empty(); }
  const std::string &str() const { return Source; }

private:
  std::string Source;
};

Markup tag(llvm::StringLiteral Name, llvm::ArrayRef<Attribute> Attributes,
           const Markup &Inside);
inline Markup tag(llvm::StringLiteral Name, const Markup &Inside) {
  return tag(Name, {}, Inside);
}

/// Something that the reader should not miss.
Markup note(const Markup &Text);
/// Inside, behind a heading that opens and closes it.
Markup fold(const Markup &Heading, const Markup &Inside, bool Open = false);
/// A bar as long as Share, from 0 to 1, of a cell's width.
Markup bar(double Share, llvm::StringRef Class);

class Table {
public:
  /// A heading that starts with '>' is that of a column of numbers.
  explicit Table(llvm::ArrayRef<llvm::StringRef> Headings);
  void add(llvm::ArrayRef<Markup> Cells, llvm::ArrayRef<Attribute> OfRow = {});
  Markup markup(llvm::StringRef Class = "figures") const;

private:
  Markup cells(llvm::StringLiteral Name, llvm::ArrayRef<Markup> Cells) const;
  std::vector<bool> IsNumeric;
  Markup Head, Body;
};

/// A figure that was not measured is a dash.
std::string percent(std::optional<double> Share);
std::string interval(const std::optional<Coverage> &C);
std::string times(std::optional<double> Ratio);
/// With commas between thousands.
std::string whole(uint64_t Count);
/// "1 host", "2 hosts".
std::string counted(uint64_t Count, llvm::StringRef Noun);

} // namespace sdc::report

#endif
