#include "ptx/Names.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace sdc::ptx {

static unsigned registerBits(Tokens Type) {
  if (Type.size() != 2 || !Type[0].is(".reg"))
    return 0;
  return StringSwitch<unsigned>(Type[1].Text)
      .Case(".pred", 1)
      .Cases({".b16", ".u16", ".s16", ".f16"}, 16)
      .Cases({".b32", ".u32", ".s32", ".f32", ".f16x2"}, 32)
      .Cases({".b64", ".u64", ".s64", ".f64"}, 64)
      .Default(0);
}

namespace {

/// `%r<100>`: its members become entities when first used.
struct Family {
  uint64_t Count = 0;
  Tokens Type;
};

struct Scope {
  StringMap<Entity *> Entities;
  StringMap<Family> Families;
};

class Resolver {
public:
  Resolver(const Module &M, const Function &F) : M(M), F(F) {}

  Expected<Names> run() {
    SDC_CHECK(declareLabels());
    declareParameters();
    size_t Opened = 0;
    for (const Statement &S : F.Body) {
      switch (S.Kind) {
      case Statement::OpenScope:
        Open.push_back(&Scopes[Opened++]);
        break;
      case Statement::CloseScope:
        Open.pop_back();
        break;
      case Statement::Declaration:
        SDC_CHECK(declare(S.Words));
        break;
      case Statement::NamedList:
        // A prototype's parameters are placeholders, not uses.
        if (S.Words[2].is(".branchtargets"))
          resolve(S.Words.drop_front());
        break;
      case Statement::Instruction:
        resolve(S.Words);
        break;
      case Statement::Label:
      case Statement::Directive:
        break;
      }
    }
    return std::move(Result);
  }

private:
  Entity &add(Scope &Where, StringRef Name, Entity::KindType Kind) {
    // Names in the outermost scope cannot clash, and debug sections use them.
    const bool Keep = &Where == &Parameters ||
                      (&Where == &Scopes.front() && Kind != Entity::Register) ||
                      (Kind == Entity::Label && M.DebugLabels.contains(Name));
    std::string Spelling = Name.str();
    if (!Keep)
      Spelling += "$" + utostr(Result.Entities.size());
    Entity &New = Result.Entities.emplace_back(Entity{Kind, Spelling});
    Where.Entities[Name] = &New;
    return New;
  }

  Entity &addRegister(Scope &Where, StringRef Name, Tokens Type) {
    Entity &New = add(Where, Name, Entity::Register);
    New.Type = Type;
    New.Bits = registerBits(Type);
    return New;
  }

  /// A label is visible in all of its scope, also before its definition.
  Error declareLabels() {
    SmallVector<Scope *> Stack;
    for (const Statement &S : F.Body) {
      if (S.Kind == Statement::OpenScope)
        Stack.push_back(&Scopes.emplace_back());
      if (S.Kind == Statement::CloseScope)
        Stack.pop_back();
      if (S.Kind != Statement::Label && S.Kind != Statement::NamedList)
        continue;
      const Token &Name = S.Words.front();
      if (Stack.back()->Entities.contains(Name.Text))
        return failAt(M.File, Name.Line,
                      "the label '" + Name.Text + "' is defined twice");
      Entity::KindType Kind = Entity::Label;
      if (S.Kind == Statement::NamedList)
        Kind = S.Words[2].is(".branchtargets") ? Entity::BranchList
                                               : Entity::Variable;
      Entity &New = add(*Stack.back(), Name.Text, Kind);
      if (Kind == Entity::BranchList)
        New.Targets = S.Words.drop_front(3);
      Result.Meaning[&Name] = &New;
    }
    return Error::success();
  }

  void declareParameters() {
    Open.push_back(&Parameters);
    StringRef Space;
    for (const Token &Word : F.Header) {
      if (Word.is(".reg") || Word.is(".param"))
        Space = Word.Text;
      if (!Space.empty() && Word.isIdentifier())
        add(Parameters, Word.Text,
            std::exchange(Space, "") == ".reg" ? Entity::Register
                                               : Entity::Variable);
    }
  }

  Error declare(Tokens Words) {
    const Tokens Type =
        Words.take_while([](const Token &T) { return !T.isIdentifier(); });
    const auto Declared = declaredNames(Words);
    if (Declared.empty())
      return failAt(M.File, Words.front().Line,
                    "expected a name after '" + Words.front().Text + "'");
    const bool IsRegister = Words.front().is(".reg");
    for (const Token *Name : Declared) {
      if (Name[1].is("<")) {
        uint64_t Count = 0;
        if (Name[2].Text.getAsInteger(0, Count))
          return failAt(M.File, Name->Line, "expected a count after '<'");
        Open.back()->Families[Name->Text] = {Count, Type};
      } else if (IsRegister) {
        addRegister(*Open.back(), Name->Text, Type);
      } else {
        Result.Meaning[Name] = &add(*Open.back(), Name->Text, Entity::Variable);
      }
    }
    return Error::success();
  }

  Entity *findInFamily(Scope &Where, StringRef Name) {
    for (size_t Split = Name.size(); Split > 1 && isDigit(Name[Split - 1]);) {
      const auto Found = Where.Families.find(Name.take_front(--Split));
      uint64_t Index = 0;
      if (Found == Where.Families.end() ||
          Name.drop_front(Split).getAsInteger(10, Index) ||
          Index >= Found->second.Count)
        continue;
      // `%r01` and `%r1` are the same register.
      const std::string Member = Found->first().str() + utostr(Index);
      if (Entity *Known = Where.Entities.lookup(Member))
        return Known;
      return &addRegister(Where, Member, Found->second.Type);
    }
    return nullptr;
  }

  void resolve(Tokens Words) {
    for (const Token &Word : Words) {
      if (!Word.isIdentifier())
        continue;
      for (Scope *Where : reverse(Open)) {
        Entity *Found = Where->Entities.lookup(Word.Text);
        if (!Found)
          Found = findInFamily(*Where, Word.Text);
        if (Found) {
          Result.Meaning[&Word] = Found;
          break;
        }
      }
    }
  }

  const Module &M;
  const Function &F;
  Names Result;
  Scope Parameters;
  std::deque<Scope> Scopes;
  SmallVector<Scope *> Open;
};

} // namespace

Expected<Names> resolveNames(const Module &M, const Function &F) {
  return Resolver(M, F).run();
}

} // namespace sdc::ptx
