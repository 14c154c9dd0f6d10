// Resolves the names in a function's body, so that its scopes can be flattened.
#ifndef SDCOPT_PTX_NAMES_H
#define SDCOPT_PTX_NAMES_H

#include "ptx/Parser.h"

#include "llvm/ADT/DenseMap.h"

#include <deque>

namespace sdc::ptx {

struct Entity {
  enum KindType : uint8_t { Register, Label, BranchList, Variable };
  KindType Kind;
  /// Unique in the flattened function.
  std::string Spelling;
  /// A register's width, or 0 for one that LLVM cannot hold (8 and 128 bits,
  /// vectors, parameters, the members of a family of variables).
  unsigned Bits = 0;
  /// A register's `.reg .type`; empty for a parameter.
  Tokens Type;
  /// A branch list's labels.
  Tokens Targets;
};

struct Names {
  /// Names of module-level symbols and special registers have no entry.
  llvm::DenseMap<const Token *, Entity *> Meaning;
  std::deque<Entity> Entities;

  Entity *lookup(const Token &Word) const { return Meaning.lookup(&Word); }
};

llvm::Expected<Names> resolveNames(const Module &M, const Function &F);

} // namespace sdc::ptx

#endif
