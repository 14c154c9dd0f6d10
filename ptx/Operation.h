// How PTX looks in LLVM IR. Each instruction is one inline-assembly call whose
// text names registers as $0, $1, ...; this file builds and decodes such calls.
#ifndef SDCOPT_PTX_OPERATION_H
#define SDCOPT_PTX_OPERATION_H

#include "ptx/Opcodes.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/IRBuilder.h"

#include <memory>
#include <optional>

namespace sdc::ptx {

/// A function attribute, set on kernels.
inline constexpr llvm::StringLiteral KernelAttribute = "ptx-kernel";
/// Function attributes: it may be called through a pointer; by another module.
inline constexpr llvm::StringLiteral AddressTakenAttribute =
                                         "ptx-address-taken",
                                     VisibleAttribute = "ptx-visible";
/// Function attributes: text for the start and the end of the body.
inline constexpr llvm::StringLiteral HeadAttribute = "ptx-head",
                                     TailAttribute = "ptx-tail";
/// A function attribute: its parameters' names, separated by spaces.
inline constexpr llvm::StringLiteral ParametersAttribute = "ptx-parameters";
/// Named metadata: the module's `.extern .shared` arrays.
inline constexpr llvm::StringLiteral DynamicSharedMetadata = "ptx.dynamic";
/// Named metadata: top-level PTX that passes add, before and after the module.
inline constexpr llvm::StringLiteral PrologueMetadata = "ptx.prologue",
                                     EpilogueMetadata = "ptx.epilogue";
/// Ends an instruction that uses a register which stayed in PTX.
inline constexpr llvm::StringLiteral HeldSuffix = " // held";

enum class Space : uint8_t { Generic, Global, Shared, Local, Constant, Param };

enum class Role : uint8_t {
  Value,
  Address,
  Guard,
  /// What a guarded instruction's result is when it does not execute.
  Previous,
  /// A texture or a member mask, which ptxas must see to be uniform.
  Handle
};

struct Operation {
  const Opcode *Row = nullptr;
  OpClass Class = OpClass::Unknown;
  Instruction Syntax;
  Space Memory = Space::Generic;
  /// The results' type; for a comparison, the operands'.
  bool IsFloat = false;
  unsigned Bits = 0;
  /// One for each argument of the call.
  llvm::SmallVector<Role> Roles;
  unsigned Results = 0;
  /// The variable, function or special register that it names, if any.
  std::string Symbol;
  SpecialKind Special = SpecialKind::NotSpecial;
  /// Why running it twice is unsafe; empty if it is safe.
  llvm::StringRef NotRepeatable;
  /// How many machine instructions it usually becomes.
  float Size = 0;
  std::vector<Token> Storage;

  bool named(llvm::StringRef Name) const { return Syntax.Name == Name; }
  bool isApproximate() const {
    return Syntax.has(".approx") || Syntax.has(".full");
  }
  /// The call's argument that Word, a `$n`, stands for.
  std::optional<unsigned> argumentOf(const Token &Word) const;
  /// The operand in brackets, if there is one.
  const Tokens *address() const;
};

/// Decodes each distinct instruction text once.
class Decoder {
public:
  /// Null unless V is an instruction of the original PTX.
  const Operation *operator()(const llvm::Value *V);

private:
  llvm::DenseMap<const llvm::Value *, std::unique_ptr<Operation>> Known;
};

/// An instruction's place in the original PTX.
struct Site {
  /// Among the instructions of its function, from 0.
  unsigned Index = 0;
  unsigned Line = 0;
};

void setSite(llvm::Instruction &I, Site Where);
std::optional<Site> siteOf(const llvm::Instruction &I);

/// A label, `.loc` or `.pragma`, which keeps its place and does nothing.
bool isMarker(const llvm::Instruction &I);

/// Appends PTX. Text numbers the results first, then the arguments. The last
/// Tied arguments give the results their values beforehand.
llvm::CallInst *createAsm(llvm::IRBuilderBase &B, const llvm::Twine &Text,
                          llvm::ArrayRef<llvm::Type *> Results,
                          llvm::ArrayRef<llvm::Value *> Arguments,
                          unsigned Tied = 0);

/// The call's results, extracted at B if it has several.
llvm::SmallVector<llvm::Value *> unpackResults(llvm::IRBuilderBase &B,
                                               llvm::CallInst *Call);

/// Makes Text stand for itself in createAsm().
std::string escapeAsm(llvm::StringRef Text);
std::string unescapeAsm(llvm::StringRef Text);

void appendModuleText(llvm::Module &M, llvm::StringRef Metadata,
                      llvm::StringRef Text);
llvm::SmallVector<llvm::StringRef> moduleText(const llvm::Module &M,
                                              llvm::StringRef Metadata);

} // namespace sdc::ptx

#endif
