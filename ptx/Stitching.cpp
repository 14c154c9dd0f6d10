// Puts generated bodies, register limits and added functions into the text that
// a module was lifted from.
#include "ptx/Emitter.h"

#include "ptx/Operation.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace llvm;

namespace sdc::ptx {
namespace {

/// Replacements for spans of the source, which do not overlap.
class Edits {
public:
  void replace(StringRef Span, const Twine &With) {
    auto &[End, Text] = ByStart[Span.begin()];
    End = std::max(End, Span.end());
    Text += With.str();
  }
  void insert(const char *At, const Twine &Text) { replace({At, 0}, Text); }

  std::string applyTo(StringRef Whole) const {
    std::string Out;
    const char *Copied = Whole.begin();
    for (const auto &[Start, Edit] : ByStart) {
      if (Start < Copied || Start > Whole.end())
        continue;
      Out.append(Copied, Start).append(Edit.second);
      Copied = Edit.first;
    }
    return Out.append(Copied, Whole.end());
  }

private:
  std::map<const char *, std::pair<const char *, std::string>> ByStart;
};

} // namespace

static StringRef spanOf(const char *Begin, const char *End) {
  return {Begin, static_cast<size_t>(End - Begin)};
}

static void editFunction(const Function &Written, const llvm::Function &F,
                         const Bodies &Generated, Edits &Into) {
  for (const auto &[Attribute, Directive] :
       {std::pair(RegistersAttribute, ".maxnreg"),
        {LocalRegistersAttribute, ".local_maxnreg"}}) {
    if (!F.hasFnAttribute(Attribute))
      continue;
    if (const Tokens Old = Written.directive(Directive); !Old.empty())
      Into.replace(spanOf(Old.front().Text.begin(), Old.back().Text.end()), "");
    Into.insert(Written.BodyText.begin(),
                Twine(Directive) + " " +
                    F.getFnAttribute(Attribute).getValueAsString() + "\n");
  }
  if (const auto Body = Generated.find(F.getName()); Body != Generated.end())
    Into.replace(Written.BodyText, Body->second);
}

static void addParameter(const Function &Written, StringRef Declaration,
                         Edits &Into) {
  const Tokens List =
      Written.Header
          .drop_until([&](const Token &Word) { return Word.is(Written.Name); })
          .drop_front();
  if (List.empty() || !List.front().is("("))
    return Into.insert(Written.Name.end(), "(" + Declaration + ")");
  const Token *End =
      find_if(List, [](const Token &Word) { return Word.is(")"); });
  Into.insert(End->Text.begin(), (End == &List[1] ? "" : ", ") + Declaration);
}

/// Adds the copy's definition, and for a device function its prototype.
static void writeCopy(const Function &Written, const llvm::Function &F,
                      const Bodies &Generated, std::string &Prototypes,
                      std::string &Definitions) {
  Edits Changes;
  for (const Token &Word : Written.Header)
    if (Word.is(Written.Name))
      Changes.replace(Word.Text, F.getName());
  // No other module knows of it.
  const Tokens Header = Written.Header.drop_until(
      [&](const Token &Word) { return Written.IsKernel || Word.is(".func"); });
  if (!Written.IsKernel)
    Prototypes += "\n" +
                  Changes.applyTo(spanOf(Header.front().Text.begin(),
                                         Header.back().Text.end())) +
                  ";";

  if (F.hasFnAttribute(LastParameterAttribute))
    addParameter(Written,
                 F.getFnAttribute(LastParameterAttribute).getValueAsString(),
                 Changes);
  editFunction(Written, F, Generated, Changes);
  SmallVector<StringRef> Pairs;
  SplitString(F.getFnAttribute(RenamesAttribute).getValueAsString(), Pairs);
  StringMap<StringRef> Renames;
  for (size_t At = 0; At + 1 < Pairs.size(); At += 2)
    Renames[Pairs[At]] = Pairs[At + 1];
  for (const Statement &S : Written.Body)
    if (S.Kind == Statement::Instruction &&
        any_of(S.Words, [](const Token &Word) { return Word.is("call"); }))
      for (const Token &Word : S.Words)
        if (const auto New = Renames.find(Word.Text); New != Renames.end())
          Changes.replace(Word.Text, New->second);
  Definitions += "\n" + Changes.applyTo(spanOf(Header.front().Text.begin(),
                                               Written.BodyText.end()));
}

std::string stitch(const Module &Source, const llvm::Module &Lifted,
                   const Bodies &Generated, Copies Wanted) {
  Edits Changes;
  for (const StringRef Text : moduleText(Lifted, PrologueMetadata))
    Changes.insert(Source.PreambleEnd, "\n" + Text);
  for (const StringRef Name : moduleText(Lifted, DroppedMetadata))
    if (const StringRef Span = Source.Declarations.lookup(Name); !Span.empty())
      Changes.replace(Span, "");

  StringMap<const Function *> ByName;
  for (const Function &Written : Source.Functions)
    ByName[Written.Name] = &Written;
  std::string Prototypes, Definitions;
  for (const llvm::Function &F : Lifted)
    if (const Function *Written = ByName.lookup(sourceNameOf(F))) {
      if (!F.hasFnAttribute(CopyOfAttribute))
        editFunction(*Written, F, Generated, Changes);
      else if (Wanted == Copies::Keep)
        writeCopy(*Written, F, Generated, Prototypes, Definitions);
    }
  if (Wanted == Copies::Keep)
    for (const StringRef Text : moduleText(Lifted, ForCopiesMetadata))
      Definitions += "\n" + Text.str();

  std::string Out =
      Changes.applyTo(Source.Text.rtrim('\0')) + Prototypes + Definitions;
  for (const StringRef Text : moduleText(Lifted, EpilogueMetadata))
    Out += "\n" + Text.str();
  return Out;
}

} // namespace sdc::ptx
