#include "ptx/Parser.h"

#include <cmath>

using namespace llvm;

namespace sdc::ptx {

static bool contains(Tokens Words, StringRef Spelling) {
  return any_of(Words, [&](const Token &T) { return T.is(Spelling); });
}

static int nestingChange(const Token &T) {
  const char First = T.Text.front();
  return StringRef("([{").contains(First) - StringRef(")]}").contains(First);
}

unsigned generationOf(StringRef Architecture) {
  unsigned Number = 0;
  return Architecture.split('_').second.consumeInteger(10, Number) ? 0 : Number;
}

size_t Function::instructionCount() const {
  return count_if(Body, [](const Statement &S) {
    return S.Kind == Statement::Instruction;
  });
}

Tokens Function::directive(StringRef Spelling) const {
  const Tokens From =
      Header.drop_until([&](const Token &T) { return T.is(Spelling); });
  return From.take_while([&](const Token &T) {
    return &T == From.data() || T.Kind == TokenKind::Number || T.is(",");
  });
}

SmallVector<const Token *> declaredNames(Tokens Declaration) {
  SmallVector<const Token *> Names;
  int Depth = 0;
  bool Awaited = true;
  for (const Token &Word : Declaration) {
    Depth += nestingChange(Word);
    if (Depth == 0 && Awaited && Word.isIdentifier()) {
      Names.push_back(&Word);
      Awaited = false;
    }
    Awaited |= Depth == 0 && Word.is(",");
  }
  return Names;
}

namespace {

class Parser {
public:
  explicit Parser(Module &Result) : M(Result), Next(Result.Storage.data()) {}

  Error parseModule() {
    SDC_CHECK(parsePreamble());
    while (!atEnd())
      SDC_CHECK(parseTopLevel());
    for (Function &F : M.Functions)
      F.AddressTaken = Mentioned.contains(F.Name);
    return Error::success();
  }

private:
  bool atEnd() const { return Next->Kind == TokenKind::End; }
  Tokens since(const Token *Start) const { return {Start, Next}; }

  bool accept(StringRef Spelling) {
    if (!Next->is(Spelling))
      return false;
    ++Next;
    return true;
  }

  Error expected(const Twine &What) const {
    if (atEnd())
      return failAt(M.File, Next->Line,
                    "expected " + What +
                        ", but the file ends; is it truncated?");
    return failAt(M.File, Next->Line,
                  "expected " + What + ", not '" + Next->Text.take_front(40) +
                      "'");
  }

  Error require(TokenKind Kind, const Twine &What) {
    if (Next->Kind != Kind)
      return expected(What);
    ++Next;
    return Error::success();
  }

  void skipNumbers() {
    while (Next->Kind == TokenKind::Number)
      ++Next;
  }

  Expected<Tokens> upToSemicolon() {
    const Token *Start = Next;
    while (!Next->is(";")) {
      if (atEnd())
        return expected("';'");
      ++Next;
    }
    return Tokens(Start, Next++);
  }

  Error parsePreamble() {
    if (!accept(".version"))
      return expected("'.version', with which PTX begins");
    if (double Version = 0; !Next->Text.getAsDouble(Version) && Version < 1000)
      M.Version = std::lround(10 * Version);
    SDC_CHECK(require(TokenKind::Number, "a version number"));
    if (!accept(".target"))
      return expected("'.target'");
    SDC_CHECK(parseTarget());
    if (accept(".address_size")) {
      M.Has64BitAddresses = Next->is("64");
      SDC_CHECK(require(TokenKind::Number, "an address size"));
    }
    M.PreambleEnd = Next[-1].Text.end();
    return Error::success();
  }

  Error parseTarget() {
    do {
      if (Next->Text.starts_with("sm_") || Next->Text.starts_with("compute_"))
        M.Target = Next->Text;
      SDC_CHECK(require(TokenKind::Identifier, "a target"));
    } while (accept(","));
    if (M.Target.empty())
      return failAt(M.File, Next[-1].Line, "'.target' names no architecture");
    return Error::success();
  }

  /// `.file` and `.loc` end without a semicolon.
  Error parseLocation() {
    const bool IsFile = Next++->is(".file");
    SDC_CHECK(require(TokenKind::Number, "a file number"));
    if (IsFile)
      SDC_CHECK(require(TokenKind::String, "a file name"));
    skipNumbers();
    while (accept(",")) {
      if (accept("function_name")) {
        if (!Next->isIdentifier() && !Next->isDotWord())
          return expected("a label");
        ++Next;
        accept("+");
      }
      accept("inlined_at");
      skipNumbers();
    }
    return Error::success();
  }

  Error parseSection() {
    for (; !accept("}"); ++Next) {
      if (atEnd())
        return expected("'}' to close the section");
      if (Next->isIdentifier())
        M.DebugLabels.insert(Next->Text);
    }
    return Error::success();
  }

  void noteMentions(Tokens Words) {
    for (const Token &Word : Words)
      if (Word.isIdentifier() && M.Symbols.contains(Word.Text))
        Mentioned.insert(Word.Text);
  }

  Error parseTopLevel() {
    if (Next->is(".file") || Next->is(".loc"))
      return parseLocation();
    if (accept(".section"))
      return parseSection();
    if (accept(".target"))
      return parseTarget();
    if (accept(";"))
      return Error::success();
    if (!Next->isDotWord())
      return expected("a directive");
    for (const Token *T = Next; T->isDotWord(); ++T)
      if (T->is(".entry") || T->is(".func"))
        return parseFunction();
    SDC_TRY(Words, upToSemicolon());
    noteMentions(Words);
    for (const Token *Name : declaredNames(Words)) {
      M.Symbols.insert(Name->Text);
      M.Declarations[Name->Text] =
          StringRef(Words.front().Text.begin(),
                    Next[-1].Text.end() - Words.front().Text.begin());
      if (contains(Words, ".extern") && contains(Words, ".shared"))
        M.DynamicShared.push_back(Name->Text);
    }
    return Error::success();
  }

  Error parseFunction() {
    Function F;
    const Token *Start = Next;
    while (!Next->is("{") && !Next->is(";")) {
      if (atEnd())
        return expected("a function's body");
      if (!Next++->is(".pragma"))
        continue;
      SDC_CHECK(upToSemicolon().takeError());
    }
    F.Header = since(Start);
    F.IsKernel = contains(F.Header, ".entry");
    const auto Names = declaredNames(F.Header);
    if (Names.empty())
      return failAt(M.File, Start->Line, "this function has no name");
    F.Name = Names.front()->Text;
    M.Symbols.insert(F.Name);
    if (accept(";"))
      return Error::success();
    if (!Defined.insert(F.Name).second)
      return failAt(M.File, Start->Line, "'" + F.Name + "' is defined twice");

    const char *Open = Next->Text.begin();
    unsigned Depth = 0;
    do {
      if (atEnd())
        return expected("'}' to close '" + F.Name + "'");
      Depth += Next->is("{") - Next->is("}");
      if (Depth > MaxScopeDepth)
        return failAt(M.File, Next->Line,
                      "scopes nest deeper than the limit of " +
                          Twine(MaxScopeDepth));
      if (accept(";"))
        continue;
      SDC_TRY(Parsed, parseStatement());
      F.Body.push_back(Parsed);
    } while (Depth > 0);
    F.BodyText = StringRef(Open, Next[-1].Text.end() - Open);
    M.Functions.push_back(std::move(F));
    return Error::success();
  }

  Expected<Statement> parseStatement() {
    const Token *Start = Next;
    if (accept("{"))
      return Statement{Statement::OpenScope, since(Start)};
    if (accept("}"))
      return Statement{Statement::CloseScope, since(Start)};
    if (Next->is(".loc") || Next->is(".file")) {
      SDC_CHECK(parseLocation());
      return Statement{Statement::Directive, since(Start)};
    }
    Statement::KindType Kind = Statement::Instruction;
    if (Next->isIdentifier() && Next[1].is(":")) {
      Next += 2;
      if (!Next->is(".callprototype") && !Next->is(".calltargets") &&
          !Next->is(".branchtargets"))
        return Statement{Statement::Label, Tokens(*Start)};
      Next = Start;
      Kind = Statement::NamedList;
    } else if (Next->isDotWord()) {
      Kind =
          Next->is(".pragma") ? Statement::Directive : Statement::Declaration;
    }
    SDC_TRY(Words, upToSemicolon());
    if (Kind == Statement::Instruction && !contains(Words, "call"))
      noteMentions(Words);
    return Statement{Kind, Words};
  }

  Module &M;
  const Token *Next;
  StringSet<> Defined, Mentioned;
};

} // namespace

Expected<Module> parse(StringRef Text, StringRef File) {
  SDC_TRY(Words, tokenize(Text, File));
  Module Result;
  Result.File = File.str();
  Result.Text = Text;
  Result.Storage = std::move(Words);
  SDC_CHECK(Parser(Result).parseModule());
  return Result;
}

} // namespace sdc::ptx
