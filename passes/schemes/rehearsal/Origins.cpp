#include "passes/schemes/rehearsal/Origins.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using sdc::ptx::Modifier;
using sdc::ptx::OpClass;
using sdc::ptx::Opcode;
using sdc::ptx::Space;

namespace sdc {

bool Origin::sharesWordWith(const Origin &Other) const {
  return any_of(Words,
                [&](ParameterWord Word) { return Other.Words.contains(Word); });
}

void Origin::add(const Origin &More) {
  Words.insert(More.Words.begin(), More.Words.end());
  Tables.insert(More.Tables.begin(), More.Tables.end());
  IsVariable |= More.IsVariable;
  IsUnknown |= More.IsUnknown;
  IsOwn |= More.IsOwn;
  // Keeps the work linear in a kernel that mixes all its parameters.
  constexpr size_t MostWords = 32;
  if (IsUnknown || Words.size() + Tables.size() > MostWords)
    *this = {.IsUnknown = true};
}

/// Of nothing, or of terms such as `+-8`.
static std::optional<int64_t> sumOf(ptx::Tokens Terms) {
  int64_t Sum = 0;
  const std::string Text = ptx::spell(Terms);
  if (const StringRef Number = StringRef(Text).ltrim("+ ");
      !Number.empty() && Number.getAsInteger(0, Sum))
    return std::nullopt;
  return Sum;
}

/// Words is a name or a register, and then perhaps an offset.
std::optional<ParameterWord> Origins::placeOf(const Dataflow::Node &N,
                                              ptx::Tokens Words) const {
  const auto Offset = sumOf(Words.drop_front());
  if (!Offset)
    return std::nullopt;
  if (const auto *Named = find(Names, Words.front().Text); Named != Names.end())
    return ParameterWord{static_cast<unsigned>(Named - Names.begin()), *Offset};
  const auto Argument = N.Op->argumentOf(Words.front());
  const auto From =
      Argument ? Flow.producerOf(N.I->getOperand(*Argument)) : std::nullopt;
  const auto Found = From ? Places.find(*From) : Places.end();
  if (Found == Places.end())
    return std::nullopt;
  return ParameterWord{Found->second.Index, Found->second.Offset + *Offset};
}

Origins::Origins(const Function &Kernel, const Dataflow &Flow)
    : Flow(Flow), OfNodes(Flow.Nodes.size()) {
  SplitString(
      Kernel.getFnAttribute(ptx::ParametersAttribute).getValueAsString(),
      Names);
  for (const auto [Index, N] : enumerate(Flow.Nodes)) {
    if (!N.Op || N.Op->Syntax.Guard || N.Op->Bits != 64)
      continue;
    const auto &Operands = N.Op->Syntax.Operands;
    if (N.is(OpClass::Load) && N.Op->Memory == Space::Param) {
      if (const auto Place =
              placeOf(N, N.Op->address()->drop_front().drop_back()))
        Loaded[Index] = *Place;
    } else if (N.is(Opcode::Mov) || N.is(Opcode::Cvta) || N.is(Opcode::Add)) {
      const auto Place = placeOf(N, Operands[1]);
      if (const auto Step = N.is(Opcode::Add) ? sumOf(Operands[2]) : 0;
          Place && Step)
        Places[Index] = {Place->Index, Place->Offset + *Step};
    }
  }
  Flow.propagateForward([&](unsigned At) {
    const Origin Old = OfNodes[At];
    OfNodes[At].add(trace(Flow.Nodes[At]));
    return OfNodes[At] != Old;
  });
}

Origin Origins::ofValue(const Value *V) const {
  const auto From = Flow.producerOf(V);
  if (!From || !V->getType()->isIntegerTy(64))
    return {};
  const auto Word = Loaded.find(*From);
  if (Word == Loaded.end() || Flow.Nodes[*From].Op->IsFloat)
    return OfNodes[*From];
  const auto *Element = dyn_cast<ExtractValueInst>(V);
  return {{{Word->second.Index,
            Word->second.Offset +
                (Element ? 8 * int64_t{Element->getIndices().front()} : 0)}}};
}

Origin Origins::trace(const Dataflow::Node &N) const {
  if (N.resultBits() < 64 || (N.Op && N.Op->IsFloat))
    return {};
  Origin Found;
  if (N.isPhi() || ptx::onlyComputes(N.Op->Class))
    for (const Value *Input : N.I->operands())
      Found.add(ofValue(Input));
  if (N.isPhi())
    return Found;
  const ptx::Operation &Op = *N.Op;
  if (Op.is(Opcode::Cvta) && Op.Memory != Space::Global)
    return {.IsOwn = true};
  if (Op.Class == OpClass::Multiply || Op.Class == OpClass::Divide ||
      Op.is(Opcode::Shl))
    return {};
  if (Op.Class == OpClass::MultiplyAdd) {
    const auto Addend = Op.argumentOf(Op.Syntax.Operands.back().front());
    return Addend ? ofValue(N.I->getOperand(*Addend)) : Origin();
  }
  if (Op.is(Opcode::Ld) &&
      (Op.Memory == Space::Global || Op.Memory == Space::Generic))
    if (const Origin Table = ofAccess(N); Table.isDirect() && !Table.IsOwn)
      return {.Tables = Table.Words};
  const bool JoinsHalves =
      Op.is(Opcode::Mov) && Op.Syntax.Operands.back().size() > 1;
  Found.add(
      {.IsVariable = !Op.Symbol.empty(),
       .IsUnknown = !ptx::onlyComputes(Op.Class) || Op.Held || JoinsHalves});
  return Found;
}

Origin Origins::ofAccess(const Dataflow::Node &N) const {
  if (N.is(OpClass::Texture))
    return {.IsUnknown = true};
  // A copy names its destination first.
  auto Addresses = make_filter_range(
      N.Op->Syntax.Operands, [](auto Words) { return Words.back().is("]"); });
  const ptx::Tokens Address = *std::next(
      Addresses.begin(), N.is(Opcode::Cp) && N.Op->Memory != Space::Global);
  // A tensor map begins with its tensor's address.
  if (N.has(Modifier::Tensor)) {
    const auto Map = placeOf(N, Address.slice(1, 1));
    return Map && Address[2].is(",") ? Origin{{*Map}}
                                     : Origin{.IsUnknown = true};
  }
  const auto Argument = N.Op->argumentOf(Address[1]);
  return Argument ? ofValue(N.I->getOperand(*Argument))
                  : Origin{.IsVariable = true};
}

} // namespace sdc
