// Writes PTX into lifted IR.
#ifndef SDCOPT_PTX_INSTRUCTIONBUILDER_H
#define SDCOPT_PTX_INSTRUCTIONBUILDER_H

#include "ptx/Operation.h"

namespace sdc::ptx {

/// Appends a fixed piece of PTX. Text numbers the results first, then the
/// arguments. The last Tied arguments give the results their values beforehand.
llvm::CallInst *createAsm(llvm::IRBuilderBase &B, const llvm::Twine &Text,
                          llvm::ArrayRef<llvm::Type *> Results,
                          llvm::ArrayRef<llvm::Value *> Arguments,
                          unsigned Tied = 0);

/// The call's results, extracted at B if it has several.
llvm::SmallVector<llvm::Value *> unpackResults(llvm::IRBuilderBase &B,
                                               llvm::CallInst *Call);

/// A register's value, or else a literal or a name.
struct Operand {
  llvm::Value *Register = nullptr;
  std::string Literal;
};

/// Operands count from the result's 0.
Operand operandOf(const llvm::CallInst &Call, const Operation &Op,
                  unsigned Position);
/// Words are one of Op's operands, or an element of one.
Operand operandOf(const llvm::CallInst &Call, const Operation &Op,
                  Tokens Words);

/// Its register, or one of this many bits that its literal is moved into.
llvm::Value *inRegister(llvm::IRBuilderBase &B, const Operand &Given,
                        unsigned Bits, bool IsFloat);

/// One instruction, while it is put together or changed. It numbers the
/// registers when it is created.
class InstructionBuilder {
public:
  /// One token of an operand.
  struct Word {
    enum KindType : uint8_t { Text, Argument, Result } Kind = Text;
    /// Escaped as for createAsm().
    std::string Spelling;
    /// In Arguments or Results.
    unsigned Index = 0;
    bool AfterSpace = false;
  };

  /// From a statement, for a caller that fills in Arguments and Results.
  InstructionBuilder() = default;
  void read(const Instruction &Syntax,
            llvm::function_ref<Word(const Token &, size_t Position)> Meaning);
  /// A copy of Call, without its metadata. Arguments are Call's, in its order.
  InstructionBuilder(const llvm::CallInst &Call, const Operation &Op);

  InstructionBuilder &setOpcode(Opcode Id);
  InstructionBuilder &prepend(Modifier Id);
  InstructionBuilder &drop(Modifier Id);
  InstructionBuilder &dropCacheHints();
  /// Keeps the last modifier alone.
  InstructionBuilder &keepOnlyType();
  /// Puts a literal such as ".v2.b32" in the place of its vector size and type.
  InstructionBuilder &retype(llvm::StringRef Type);

  /// One that is a register alone, or has none.
  Operand operand(unsigned Position) const;
  InstructionBuilder &setOperand(unsigned Position, const Operand &New);
  /// As a vector, if there are several.
  InstructionBuilder &setElements(unsigned Position,
                                  llvm::ArrayRef<Operand> Elements);
  /// Replaces all that follow the result.
  InstructionBuilder &setInputs(llvm::ArrayRef<Operand> Inputs);
  InstructionBuilder &keepOperands(unsigned Count);
  /// Replaces the first word that spells Symbol.
  InstructionBuilder &replaceSymbol(llvm::StringRef Symbol, const Operand &New);
  InstructionBuilder &dropResults();

  /// Previous gives the results where Predicate is false. Null for no guard.
  InstructionBuilder &setGuard(llvm::Value *Predicate,
                               llvm::ArrayRef<llvm::Value *> Previous = {});

  llvm::CallInst *create(llvm::IRBuilderBase &B) const;

  llvm::SmallVector<llvm::Value *> Arguments;
  llvm::SmallVector<llvm::Type *> Results;
  /// The arguments that give each result its value beforehand, if any do.
  llvm::SmallVector<unsigned> Tied;
  bool Held = false;

private:
  Word wordFor(const Operand &New);

  std::optional<Word> Guard;
  bool GuardNegated = false;
  llvm::StringRef Name;
  llvm::SmallVector<llvm::StringRef> Modifiers;
  llvm::SmallVector<llvm::SmallVector<Word, 1>, 4> Operands;
};

/// Puts New in the place of Old, which it must resemble in its results.
void replaceInstruction(llvm::CallInst &Old, llvm::CallInst &New);

} // namespace sdc::ptx

#endif
