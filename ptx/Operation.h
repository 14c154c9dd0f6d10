// How PTX looks in LLVM IR. Each instruction is one inline-assembly call whose
// text names registers as $0, $1, ...; this file decodes such calls.
#ifndef SDCOPT_PTX_OPERATION_H
#define SDCOPT_PTX_OPERATION_H

#include "ptx/Modifiers.h"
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
/// A function attribute: it is emitted as it was written, whatever its IR.
inline constexpr llvm::StringLiteral KeepsTextAttribute = "ptx-keeps-text";
/// Function attributes: its `.maxnreg`, or its `.local_maxnreg`.
inline constexpr llvm::StringLiteral RegistersAttribute = "ptx-registers",
                                     LocalRegistersAttribute =
                                         "ptx-local-registers";
/// Function attributes of one that a pass has added: the function whose header
/// it takes; and, if it keeps that one's text, names to replace there, in
/// pairs.
inline constexpr llvm::StringLiteral CopyOfAttribute = "ptx-copy-of",
                                     RenamesAttribute = "ptx-renames";
/// A function attribute of a copy: the declaration of one more parameter.
inline constexpr llvm::StringLiteral LastParameterAttribute =
    "ptx-last-parameter";
/// Named metadata: the PTX that was lifted; and its variables that are to go.
inline constexpr llvm::StringLiteral SourceMetadata = "ptx.source",
                                     DroppedMetadata = "ptx.dropped";
/// Named metadata: the module's `.extern .shared` arrays.
inline constexpr llvm::StringLiteral DynamicSharedMetadata = "ptx.dynamic";
/// Named metadata: top-level PTX that passes add, before and after the module.
inline constexpr llvm::StringLiteral PrologueMetadata = "ptx.prologue",
                                     EpilogueMetadata = "ptx.epilogue";
/// Named metadata: such PTX that only copies need, and that goes with them.
inline constexpr llvm::StringLiteral ForCopiesMetadata = "ptx.for_copies";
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
  const OpcodeInfo *Row = nullptr;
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
  ptx::Special Register = Special::Unremarkable;
  /// That register's component: 0 for `.x` or none, 1 for `.y`, 2 for `.z`.
  unsigned Axis = 0;
  Relation Tests = Relation::None;
  /// It uses a register that stayed in PTX.
  bool Held = false;
  uint64_t ModifierBits = 0;
  /// Why running it twice is unsafe; empty if it is safe.
  llvm::StringRef NotRepeatable;
  /// How many machine instructions it usually becomes.
  float Size = 0;
  std::vector<Token> Storage;

  bool is(Opcode Id) const { return Row->Id == Id; }
  bool has(Modifier Id) const {
    return ModifierBits >> static_cast<int>(Id) & 1;
  }
  bool hasAny(std::initializer_list<Modifier> Ids) const {
    return llvm::any_of(Ids, [&](Modifier Id) { return has(Id); });
  }
  bool isApproximate() const {
    return hasAny({Modifier::Approx, Modifier::Full});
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

/// Makes Text stand for itself in createAsm().
std::string escapeAsm(llvm::StringRef Text);
std::string unescapeAsm(llvm::StringRef Text);

/// Of the function in the PTX that F is, or is a copy of.
llvm::StringRef sourceNameOf(const llvm::Function &F);

void appendModuleText(llvm::Module &M, llvm::StringRef Metadata,
                      llvm::StringRef Text);
llvm::SmallVector<llvm::StringRef> moduleText(const llvm::Module &M,
                                              llvm::StringRef Metadata);

} // namespace sdc::ptx

#endif
