#include "ptx/Operation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace sdc::ptx {

static constexpr StringLiteral SiteMetadata = "ptx.site";

static std::optional<unsigned> placeholderOf(const Token &Word) {
  StringRef Text = Word.Text;
  unsigned Number = 0;
  if (!Text.consume_front("$") || Text.getAsInteger(10, Number))
    return std::nullopt;
  return Number;
}

std::optional<unsigned> Operation::argumentOf(const Token &Word) const {
  const std::optional<unsigned> Number = placeholderOf(Word);
  if (!Number || *Number < Results)
    return std::nullopt;
  return *Number - Results;
}

static bool isAddress(Tokens Operand) { return Operand.back().is("]"); }

const Tokens *Operation::address() const {
  const Tokens *Found = find_if(Syntax.Operands, isAddress);
  return Found == Syntax.Operands.end() ? nullptr : Found;
}

static void decodeModifiers(Operation &Op) {
  if (Op.Class == OpClass::Compare && !Op.Syntax.Modifiers.empty())
    Op.Tests = relationOf(Op.Syntax.Modifiers.front().Text);
  for (const Token &Modifier : Op.Syntax.Modifiers) {
    if (const auto Id = modifierOf(Modifier.Text))
      Op.ModifierBits |= uint64_t{1} << static_cast<int>(*Id);
    if (Op.Memory == Space::Generic)
      Op.Memory = StringSwitch<Space>(Modifier.Text.split("::").first)
                      .Case(".global", Space::Global)
                      .Case(".shared", Space::Shared)
                      .Case(".local", Space::Local)
                      .Case(".const", Space::Constant)
                      .Case(".param", Space::Param)
                      .Default(Space::Generic);
    if (Op.Bits)
      continue;
    StringRef Type = Modifier.Text.drop_front();
    const bool IsFloat = Type.consume_front("f") || Type.consume_front("bf") ||
                         Type.consume_front("tf");
    if (Type == "pred")
      Op.Bits = 1;
    else if ((IsFloat || Type.consume_front("b") || Type.consume_front("u") ||
              Type.consume_front("s")) &&
             !Type.consumeInteger(10, Op.Bits))
      Op.IsFloat = IsFloat;
  }
}

static void decodeOperands(Operation &Op, unsigned Arguments) {
  const Instruction &I = Op.Syntax;
  Op.Roles.assign(Arguments, Role::Previous);
  if (I.Guard)
    if (const auto Argument = Op.argumentOf(*I.Guard))
      Op.Roles[*Argument] = Role::Guard;
  for (const Tokens &Operand : I.Operands) {
    for (const Token &Word : Operand) {
      if (const auto Argument = Op.argumentOf(Word)) {
        Role &Played = Op.Roles[*Argument];
        Played = isAddress(Operand) ? Role::Address : Role::Value;
        if (Op.Class == OpClass::Texture && Played == Role::Address)
          Played = &Word == &Operand[1] ? Role::Handle : Role::Value;
        if (Op.Class == OpClass::Exchange && Op.has(Modifier::Sync) &&
            !Op.is(Opcode::Movmatrix) && &Operand == &I.Operands.back())
          Played = Role::Handle;
      } else if (Word.isIdentifier() && !placeholderOf(Word) && !Word.is("_") &&
                 !Word.is("WARP_SZ")) {
        // A call's first parenthesis holds its results, not its callee.
        if (Op.Symbol.empty() && !Operand.front().is("(")) {
          Op.Symbol = Word.Text.str();
          const SpecialInfo &Row = specialOf(Word.Text);
          Op.Special = Row.Kind;
          Op.Register = Row.Id;
          Op.Axis = (&Word)[1].is(".y") + 2 * (&Word)[1].is(".z");
        }
      }
    }
  }
}

static StringRef whyNotRepeatable(const Operation &Op) {
  if (Op.Class == OpClass::Unknown)
    return "unknown opcode";
  if (Op.has(Modifier::Cc) || Op.is(Opcode::Addc) || Op.is(Opcode::Subc) ||
      Op.is(Opcode::Madc))
    return "carry chain";
  // ptxas 13.0 fuses these even under `.rn`, so their rounding cannot be
  // pinned.
  if (Op.has(Modifier::F32x2) && !Op.is(Opcode::Fma))
    return "packed pair that ptxas may fuse";
  if (Op.Class == OpClass::Atomic)
    return "atomic";
  if (Op.Row->is(Asynchronous))
    return "asynchronous";
  if (Op.Special == SpecialKind::Volatile || !Op.Row->is(Repeatable))
    return "side effect or varying result";
  if (Op.Row->is(Collective) && !Op.has(Modifier::Sync))
    return "side effect or varying result";
  using enum Modifier;
  if (Op.hasAny({Volatile, Relaxed, Acquire, Mmio, Cv, Lu}))
    return "synchronising load";
  if (Op.Held)
    return "register that stays in PTX";
  return "";
}

static float usualSize(const Operation &Op) {
  const float Size = Op.Row->Size;
  if (Op.Class == OpClass::SpecialRegister)
    return Op.Special == SpecialKind::Uniform ? 0.5F : 1;
  // Often an operand of its user, or a load for the whole warp.
  if (Op.Class == OpClass::Load &&
      (Op.Memory == Space::Param ||
       (Op.Memory == Space::Constant && Op.Roles.empty())))
    return 0.5F;
  if (Op.isApproximate())
    return std::min(Size, Op.has(Modifier::Ftz) ? 1.5F : 4.0F);
  if (onlyComputes(Op.Class) && Op.Bits == 64)
    return Op.IsFloat || Op.Class == OpClass::Convert
               ? Size
               : Size * (Op.Class == OpClass::Multiply ? 3 : 1.5F);
  // A wide product usually merges with the addition that follows.
  return Op.has(Modifier::Wide) ? 0.4F : Size;
}

static std::unique_ptr<Operation> decode(const CallInst &Call) {
  const StringRef Text =
      cast<InlineAsm>(Call.getCalledOperand())->getAsmString();
  auto Op = std::make_unique<Operation>();
  Op->Storage = cantFail(tokenize(Text, ""));
  // Drop the semicolon and the end.
  Op->Syntax = cantFail(parseInstruction(Tokens(Op->Storage).drop_back(2), ""));
  Op->Row = &opcodeOf(Op->Syntax);
  Op->Class = Op->Row->Class;
  Type *Result = Call.getType();
  Op->Results = Result->isStructTy() ? Result->getStructNumElements()
                                     : !Result->isVoidTy();
  decodeModifiers(*Op);
  decodeOperands(*Op, Call.arg_size());
  if (Op->Special != SpecialKind::NotSpecial && Op->is(Opcode::Mov))
    Op->Class = OpClass::SpecialRegister;
  Op->Held = Text.ends_with(HeldSuffix);
  Op->NotRepeatable = whyNotRepeatable(*Op);
  Op->Size = usualSize(*Op);
  return Op;
}

const Operation *Decoder::operator()(const Value *V) {
  const auto *Call = dyn_cast<CallInst>(V);
  if (!Call || !Call->isInlineAsm() || !siteOf(*Call))
    return nullptr;
  std::unique_ptr<Operation> &Op = Known[Call->getCalledOperand()];
  if (!Op)
    Op = decode(*Call);
  return Op.get();
}

void setSite(llvm::Instruction &I, Site Where) {
  LLVMContext &Context = I.getContext();
  const auto Number = [&](unsigned N) {
    return ConstantAsMetadata::get(
        ConstantInt::get(Type::getInt32Ty(Context), N));
  };
  I.setMetadata(SiteMetadata, MDNode::get(Context, {Number(Where.Index),
                                                    Number(Where.Line)}));
}

std::optional<Site> siteOf(const llvm::Instruction &I) {
  const MDNode *Node = I.getMetadata(SiteMetadata);
  if (!Node)
    return std::nullopt;
  const auto Number = [&](unsigned N) -> unsigned {
    return mdconst::extract<ConstantInt>(Node->getOperand(N))->getZExtValue();
  };
  return Site{Number(0), Number(1)};
}

bool isMarker(const llvm::Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || !Call->isInlineAsm())
    return false;
  const StringRef Text =
      cast<InlineAsm>(Call->getCalledOperand())->getAsmString();
  return Text.starts_with(".") || Text.ends_with(":");
}

StringRef sourceNameOf(const llvm::Function &F) {
  return F.hasFnAttribute(CopyOfAttribute)
             ? F.getFnAttribute(CopyOfAttribute).getValueAsString()
             : F.getName();
}

std::string escapeAsm(StringRef Text) {
  std::string Escaped;
  for (const char C : Text)
    Escaped.append(C == '$' ? 2 : 1, C);
  return Escaped;
}

std::string unescapeAsm(StringRef Text) { return join(split(Text, "$$"), "$"); }

void appendModuleText(llvm::Module &M, StringRef Metadata, StringRef Text) {
  M.getOrInsertNamedMetadata(Metadata)->addOperand(
      MDNode::get(M.getContext(), MDString::get(M.getContext(), Text)));
}

SmallVector<StringRef> moduleText(const llvm::Module &M, StringRef Metadata) {
  SmallVector<StringRef> Texts;
  if (const NamedMDNode *List = M.getNamedMetadata(Metadata))
    for (const MDNode *Node : List->operands())
      Texts.push_back(cast<MDString>(Node->getOperand(0))->getString());
  return Texts;
}

} // namespace sdc::ptx
