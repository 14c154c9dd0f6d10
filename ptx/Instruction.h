// The syntax of one instruction: `@!guard opcode.modifiers operand, ...`.
#ifndef SDCOPT_PTX_INSTRUCTION_H
#define SDCOPT_PTX_INSTRUCTION_H

#include "ptx/Lexer.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>
#include <string>

namespace sdc::ptx {

using Tokens = llvm::ArrayRef<Token>;

struct Instruction {
  const Token *Guard = nullptr;
  bool GuardNegated = false;
  llvm::StringRef Name;
  Tokens Modifiers;
  llvm::SmallVector<Tokens, 4> Operands;

  bool has(llvm::StringRef Modifier) const;
  /// The name with its modifiers.
  std::string mnemonic() const;
};

/// Words runs up to, and not including, the semicolon, and is not empty.
llvm::Expected<Instruction> parseInstruction(Tokens Words,
                                             llvm::StringRef File);

/// The value of `-12`, `0f3F800000` or `1.5`; nothing for any other operand.
std::optional<double> literalValue(Tokens Operand);

/// Those of a vector in braces; any other operand is its own only element.
llvm::SmallVector<Tokens> elementsOf(Tokens Operand);

/// Words as text, on one line.
std::string spell(Tokens Words);

} // namespace sdc::ptx

#endif
