#include "passes/schemes/twin/Stores.h"

using namespace llvm;
using sdc::ptx::Modifier;
using sdc::ptx::Opcode;

namespace sdc {

/// Whether its last operand goes to memory through a register.
static bool writesLastOperand(const Dataflow::Node &N) {
  const ptx::Operation &Op = *N.Op;
  if (Op.Held || Op.Bits > 64 ||
      Op.hasAny({Modifier::L2CacheHint, Modifier::Async}))
    return false;
  // In shared memory, adding a visible 1 has a faster instruction of its own.
  return Op.is(Opcode::St) ? Op.Memory != ptx::Space::Param
                           : (Op.is(Opcode::Atom) || Op.is(Opcode::Red)) &&
                                 Op.Memory == ptx::Space::Global;
}

bool storesNarrowVector(const Dataflow::Node &N) {
  return N.is(Opcode::St) && writesLastOperand(N) && N.Op->Bits < 32 &&
         ptx::elementsOf(N.Op->Syntax.Operands.back()).size() > 1;
}

SmallVector<StoreGuard::Part>
StoreGuard::partsOf(const Dataflow::Node &N) const {
  SmallVector<Part> Parts;
  for (const ptx::Tokens Words :
       ptx::elementsOf(N.Op->Syntax.Operands.back())) {
    const ptx::Operand Own = ptx::operandOf(N.call(), *N.Op, Words);
    const auto From =
        Own.Register ? Flow.producerOf(Own.Register) : std::nullopt;
    const bool IsMoved = From && Flow.Nodes[*From].IsConstant &&
                         Flow.Nodes[*From].is(Opcode::Mov);
    const std::optional<double> Known = ptx::literalValue(
        IsMoved ? Flow.Nodes[*From].Op->Syntax.Operands.back() : Words);
    Parts.push_back(
        {Own, Twins.lookup(Own.Register), Known.has_value(), Known == 0});
  }
  return Parts;
}

/// The lowest Bits of each element, the first lowest.
static Value *wordOf(IRBuilderBase &B, ArrayRef<ptx::Operand> Elements,
                     unsigned Bits) {
  SmallVector<Value *> Halves;
  for (const ptx::Operand &Element : Elements) {
    Value *Own = ptx::inRegister(B, Element, 16, /*IsFloat=*/false);
    const unsigned Width = Own->getType()->getIntegerBitWidth();
    Halves.push_back(
        Width == 16 ? Own
                    : ptx::createAsm(B, "cvt.u16.u" + Twine(Width) + " $0, $1;",
                                     {B.getInt16Ty()}, {Own}));
  }
  const auto Pair = [&](size_t First) -> Value * {
    return ptx::createAsm(B, "mov.b32 $0, {$1, $2};", {B.getInt32Ty()},
                          ArrayRef(Halves).slice(First, 2));
  };
  Value *Lower = Pair(0);
  return Bits == 16
             ? Lower
             : ptx::createAsm(B, "prmt.b32 $0, $1, $2, 0x6420;",
                              {B.getInt32Ty()},
                              {Lower, Halves.size() > 2 ? Pair(2) : Lower});
}

SmallVector<StoreGuard::Part>
StoreGuard::pack(IRBuilderBase &B, ArrayRef<Part> Elements, unsigned Bits) {
  SmallVector<Part> Words;
  while (!Elements.empty()) {
    const ArrayRef<Part> Group = Elements.take_front(32 / Bits);
    Elements = Elements.drop_front(Group.size());
    SmallVector<ptx::Operand> First, Second;
    for (const Part &Element : Group) {
      First.push_back(Element.Own);
      Second.push_back(Element.Twin ? ptx::Operand{Element.Twin} : Element.Own);
    }
    Value *Word = wordOf(B, First, Bits);
    if (any_of(Group, std::mem_fn(&Part::Twin)))
      Checks.compare(B, Word, wordOf(B, Second, Bits), false);
    Words.push_back({{Word},
                     nullptr,
                     all_of(Group, std::mem_fn(&Part::IsConstant)),
                     all_of(Group, std::mem_fn(&Part::IsZero))});
  }
  return Words;
}

void StoreGuard::check(const Dataflow::Node &N, bool AlsoConstants) {
  if (!writesLastOperand(N))
    return;
  const ptx::Operation &Op = *N.Op;
  SmallVector<Part> Parts = partsOf(N);
  const bool IsNarrow = storesNarrowVector(N);
  // Zeros alone need no register.
  AlsoConstants = AlsoConstants &&
                  any_of(Parts, std::mem_fn(&Part::IsConstant)) &&
                  !all_of(Parts, std::mem_fn(&Part::IsZero));
  if (!AlsoConstants && !(IsNarrow && any_of(Parts, std::mem_fn(&Part::Twin))))
    return;
  IRBuilder<> B(N.I);
  ptx::InstructionBuilder &Store =
      Stores.emplace_back(&N.call(), N.copy()).second;
  if (IsNarrow) {
    const unsigned Bits = Op.Bits * Parts.size();
    Parts = pack(B, Parts, Op.Bits);
    Store.retype(Bits == 16 ? ".b16" : Bits == 32 ? ".b32" : ".v2.b32");
  }
  SmallVector<ptx::Operand> Elements;
  for (const Part &Next : Parts) {
    Elements.push_back(Next.Own);
    if (!AlsoConstants || !Next.IsConstant)
      continue;
    Value *Plain =
              ptx::inRegister(B, Next.Own, std::max(Op.Bits, 16U), Op.IsFloat),
          *Made = Hidden.madeAtRunTime(B, Plain);
    Checks.compare(B, Made, Plain, false);
    Elements.back() = {Made};
  }
  Store.setElements(Op.Syntax.Operands.size() - 1, Elements);
}

void StoreGuard::finish() {
  // One may use the result of another, so all are made before any is replaced.
  SmallVector<CallInst *> Made;
  for (const auto &[Old, Store] : Stores) {
    IRBuilder<> B(Old);
    Made.push_back(Store.create(B));
  }
  for (const auto [Old, New] : zip(make_first_range(Stores), Made))
    ptx::replaceInstruction(*Old, *New);
}

} // namespace sdc
