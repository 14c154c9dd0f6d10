#include "ptx/InstructionBuilder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace sdc::ptx {

static char constraintFor(const Type *T) {
  switch (T->getIntegerBitWidth()) {
  case 1:
    return 'b';
  case 16:
    return 'h';
  case 32:
    return 'r';
  default:
    return 'l';
  }
}

CallInst *createAsm(IRBuilderBase &B, const Twine &Text,
                    ArrayRef<Type *> Results, ArrayRef<Value *> Arguments,
                    unsigned Tied) {
  SmallVector<std::string> Constraints;
  SmallVector<Type *> Parameters;
  for (const Type *Result : Results)
    Constraints.push_back({'=', constraintFor(Result)});
  const size_t FirstTied = Arguments.size() - Tied;
  for (const auto [Index, Argument] : enumerate(Arguments)) {
    Parameters.push_back(Argument->getType());
    Constraints.push_back(Index >= FirstTied
                              ? utostr(Index - FirstTied)
                              : std::string{constraintFor(Parameters.back())});
  }
  Type *Returned = B.getVoidTy();
  if (Results.size() == 1)
    Returned = Results.front();
  else if (!Results.empty())
    Returned = StructType::get(B.getContext(), Results);
  CallInst *Call = B.CreateCall(
      InlineAsm::get(FunctionType::get(Returned, Parameters, false), Text.str(),
                     join(Constraints, ","), /*hasSideEffects=*/true),
      Arguments);
  Call->setConvergent();
  return Call;
}

SmallVector<Value *> unpackResults(IRBuilderBase &B, CallInst *Call) {
  SmallVector<Value *> Results;
  if (const auto *Several = dyn_cast<StructType>(Call->getType()))
    for (unsigned I = 0; I < Several->getNumElements(); ++I)
      Results.push_back(B.CreateExtractValue(Call, I));
  else if (!Call->getType()->isVoidTy())
    Results.push_back(Call);
  return Results;
}

Operand operandOf(const CallInst &Call, const Operation &Op,
                  unsigned Position) {
  return operandOf(Call, Op, Op.Syntax.Operands[Position]);
}

Operand operandOf(const CallInst &Call, const Operation &Op, Tokens Words) {
  if (const auto Argument = Op.argumentOf(Words.front()))
    return {Call.getArgOperand(*Argument)};
  return {nullptr, spell(Words)};
}

Value *inRegister(IRBuilderBase &B, const Operand &Given, unsigned Bits,
                  bool IsFloat) {
  return Given.Register
             ? Given.Register
             : createAsm(B,
                         (IsFloat ? "mov.f" : "mov.b") + Twine(Bits) + " $0, " +
                             Given.Literal + ";",
                         {B.getIntNTy(Bits)}, {});
}

void InstructionBuilder::read(
    const Instruction &Syntax,
    function_ref<Word(const Token &, size_t)> Meaning) {
  if (Syntax.Guard)
    Guard = Meaning(*Syntax.Guard, SIZE_MAX);
  GuardNegated = Syntax.GuardNegated;
  Name = Syntax.Name;
  for (const Token &Modifier : Syntax.Modifiers)
    Modifiers.push_back(Modifier.Text);
  for (const auto [Position, Words] : enumerate(Syntax.Operands)) {
    auto &Parts = Operands.emplace_back();
    for (const Token &Part : Words)
      Parts.emplace_back(Meaning(Part, Position)).AfterSpace =
          Part.AfterSpace && &Part != Words.data();
  }
}

InstructionBuilder::InstructionBuilder(const CallInst &Call,
                                       const Operation &Op)
    : Arguments(Call.args()), Held(Op.Held) {
  Type *Returned = Call.getType();
  append_range(Results, Returned->isIntegerTy() ? ArrayRef(Returned)
                                                : Returned->subtypes());
  for (const auto [Index, Played] : enumerate(Op.Roles))
    if (Played == Role::Previous)
      Tied.push_back(Index);
  read(Op.Syntax, [&](const Token &Part, size_t) -> Word {
    if (const auto Argument = Op.argumentOf(Part))
      return {Word::Argument, "", *Argument};
    if (unsigned Index = 0; Part.Text.starts_with("$") &&
                            !Part.Text.drop_front().getAsInteger(10, Index))
      return {Word::Result, "", Index};
    return {Word::Text, Part.Text.str()};
  });
}

InstructionBuilder &InstructionBuilder::setOpcode(Opcode Id) {
  Name = spellingOf(Id);
  return *this;
}

InstructionBuilder &InstructionBuilder::prepend(Modifier Id) {
  Modifiers.insert(Modifiers.begin(), spellingOf(Id));
  return *this;
}

InstructionBuilder &InstructionBuilder::drop(Modifier Id) {
  erase(Modifiers, spellingOf(Id));
  return *this;
}

InstructionBuilder &InstructionBuilder::dropCacheHints() {
  erase_if(Modifiers, isCacheHint);
  return *this;
}

InstructionBuilder &InstructionBuilder::keepOnlyType() {
  Modifiers.erase(Modifiers.begin(), Modifiers.end() - 1);
  return *this;
}

InstructionBuilder &InstructionBuilder::retype(StringRef Type) {
  // A dot, a letter and a number.
  erase_if(Modifiers, [](StringRef Old) {
    return Old.size() > 2 && all_of(Old.drop_front(2), isDigit);
  });
  Modifiers.push_back(Type);
  return *this;
}

InstructionBuilder::Word InstructionBuilder::wordFor(const Operand &New) {
  if (!New.Register)
    return {Word::Text, New.Literal};
  Arguments.push_back(New.Register);
  return {Word::Argument, "", static_cast<unsigned>(Arguments.size() - 1)};
}

Operand InstructionBuilder::operand(unsigned Position) const {
  Operand Found;
  for (const Word &Part : Operands[Position])
    if (Part.Kind == Word::Argument)
      Found.Register = Arguments[Part.Index];
    else
      Found.Literal += Part.Spelling;
  return Found;
}

InstructionBuilder &InstructionBuilder::setOperand(unsigned Position,
                                                   const Operand &New) {
  Operands[Position] = {wordFor(New)};
  return *this;
}

InstructionBuilder &
InstructionBuilder::setElements(unsigned Position, ArrayRef<Operand> Elements) {
  if (Elements.size() == 1)
    return setOperand(Position, Elements.front());
  auto &Parts = Operands[Position];
  Parts.clear();
  for (const Operand &Element : Elements)
    append_values(Parts, Word{Word::Text, Parts.empty() ? "{" : ", "},
                  wordFor(Element));
  Parts.push_back({Word::Text, "}"});
  return *this;
}

InstructionBuilder &InstructionBuilder::setInputs(ArrayRef<Operand> Inputs) {
  keepOperands(1);
  for (const Operand &New : Inputs)
    Operands.push_back({wordFor(New)});
  return *this;
}

InstructionBuilder &InstructionBuilder::keepOperands(unsigned Count) {
  Operands.truncate(Count);
  return *this;
}

InstructionBuilder &InstructionBuilder::replaceSymbol(StringRef Symbol,
                                                      const Operand &New) {
  for (auto &Parts : Operands)
    for (Word &Part : Parts)
      if (Part.Spelling == Symbol) {
        Part = wordFor(New);
        return *this;
      }
  llvm_unreachable("the instruction names no such symbol");
}

InstructionBuilder &InstructionBuilder::dropResults() {
  Operands.erase(Operands.begin());
  Results.clear();
  Tied.clear();
  return *this;
}

InstructionBuilder &InstructionBuilder::setGuard(Value *Predicate,
                                                 ArrayRef<Value *> Previous) {
  Guard = Predicate ? std::optional(wordFor({Predicate})) : std::nullopt;
  GuardNegated = false;
  Tied.clear();
  for (Value *Before : Previous)
    Tied.push_back(wordFor({Before}).Index);
  return *this;
}

CallInst *InstructionBuilder::create(IRBuilderBase &B) const {
  SmallVector<Value *> Used;
  std::string Text;
  const auto Write = [&](const Word &Part) {
    if (Part.AfterSpace)
      Text += ' ';
    if (Part.Kind == Word::Argument)
      Used.push_back(Arguments[Part.Index]);
    Text += Part.Kind == Word::Text
                ? Part.Spelling
                : "$" + utostr(Part.Kind == Word::Result
                                   ? Part.Index
                                   : Results.size() + Used.size() - 1);
  };
  if (Guard) {
    Text = GuardNegated ? "@!" : "@";
    Write(*Guard);
    Text += ' ';
  }
  Text += escapeAsm((Name + join(Modifiers, "")).str());
  for (const auto [Position, Parts] : enumerate(Operands)) {
    Text += Position ? ", " : " ";
    for_each(Parts, Write);
  }
  for (const unsigned Index : Tied)
    Used.push_back(Arguments[Index]);
  return createAsm(B, Text + ";" + (Held ? StringRef(HeldSuffix) : ""), Results,
                   Used, Tied.size());
}

void replaceInstruction(CallInst &Old, CallInst &New) {
  New.copyMetadata(Old);
  if (!New.getType()->isVoidTy()) {
    New.takeName(&Old);
    Old.replaceAllUsesWith(&New);
  }
  Old.eraseFromParent();
}

} // namespace sdc::ptx
