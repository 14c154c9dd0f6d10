// A PTX module, parsed as far as lifting needs. All that lies outside function
// bodies stays text.
#ifndef SDCOPT_PTX_PARSER_H
#define SDCOPT_PTX_PARSER_H

#include "ptx/Instruction.h"

#include "llvm/ADT/StringSet.h"

#include <string>
#include <vector>

namespace sdc::ptx {

inline constexpr unsigned MaxScopeDepth = 256;

struct Statement {
  enum KindType : uint8_t {
    Instruction,
    Label,
    /// `.reg`, or a variable in any other state space.
    Declaration,
    /// `name: .callprototype`, `.calltargets` or `.branchtargets`.
    NamedList,
    /// `.loc`, `.file` and `.pragma`, which keep their place.
    Directive,
    OpenScope,
    CloseScope
  };
  KindType Kind;
  /// Without a closing semicolon or a label's colon.
  Tokens Words;
};

struct Function {
  llvm::StringRef Name;
  bool IsKernel = false;
  /// Its name stands somewhere other than in headers and direct calls.
  bool AddressTaken = false;
  /// From the linkage directive up to the body.
  Tokens Header;
  /// From the opening brace to the closing one.
  llvm::StringRef BodyText;
  std::vector<Statement> Body;

  /// A header directive, such as `.maxntid`, with its numbers; or empty.
  Tokens directive(llvm::StringRef Spelling) const;
  size_t instructionCount() const;
};

/// Points into the text that it was parsed from.
struct Module {
  std::string File;
  llvm::StringRef Text;
  /// 88 for `.version 8.8`.
  unsigned Version = 0;
  /// The architecture in `.target`, such as "sm_90".
  llvm::StringRef Target;
  /// Where `.version`, `.target` and `.address_size` have ended.
  const char *PreambleEnd = nullptr;
  bool Has64BitAddresses = false;
  /// The functions that have a body.
  std::vector<Function> Functions;
  /// Every variable and function declared at the top level.
  llvm::StringSet<> Symbols;
  /// The text that declares each of those variables.
  llvm::StringMap<llvm::StringRef> Declarations;
  /// `.extern .shared` arrays, which all start at the same address.
  std::vector<llvm::StringRef> DynamicShared;
  /// Labels that debug sections refer to.
  llvm::StringSet<> DebugLabels;
  std::vector<Token> Storage;

  Module() = default;
  Module(Module &&) noexcept = default;
};

llvm::Expected<Module> parse(llvm::StringRef Text, llvm::StringRef File);

/// 90 for "sm_90a"; 0 if it has no number.
unsigned generationOf(llvm::StringRef Architecture);

/// The names that a variable declaration introduces.
llvm::SmallVector<const Token *> declaredNames(Tokens Declaration);

} // namespace sdc::ptx

#endif
