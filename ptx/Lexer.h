// PTX's tokens.
#ifndef SDCOPT_PTX_LEXER_H
#define SDCOPT_PTX_LEXER_H

#include "support/Error.h"

#include <vector>

namespace sdc::ptx {

enum class TokenKind : uint8_t {
  /// `ld`, `%r1`, `$L__BB0_1`.
  Identifier,
  /// A directive, modifier or component: `.reg`, `.shared::cta`, `.x`.
  DotWord,
  Number,
  String,
  /// Any one other character.
  Punctuation,
  End
};

struct Token {
  llvm::StringRef Text;
  uint32_t Line = 0;
  TokenKind Kind = TokenKind::End;
  bool AfterSpace = false;

  bool is(llvm::StringRef Spelling) const { return Text == Spelling; }
  bool isIdentifier() const { return Kind == TokenKind::Identifier; }
  bool isDotWord() const { return Kind == TokenKind::DotWord; }
};

/// What a String token stands for. It has C's escapes.
std::string valueOfString(llvm::StringRef Quoted);

/// The tokens point into Text. The last one is always End.
llvm::Expected<std::vector<Token>> tokenize(llvm::StringRef Text,
                                            llvm::StringRef File);

} // namespace sdc::ptx

#endif
