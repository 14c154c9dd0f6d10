#include "passes/cost/Strides.h"

#include <cmath>

using namespace llvm;
using sdc::ptx::OpClass;
using sdc::ptx::Opcode;

namespace sdc {

/// Indices that were loaded are taken to be scattered this far.
static constexpr float LoadedStride = 7;

static float strideOf(const Dataflow &Flow, const Dataflow::Node &N,
                      ArrayRef<float> Strides) {
  float Widest = 0;
  for (const Dataflow::Edge &Input : N.Inputs)
    if (Input.Role != ptx::Role::Guard)
      Widest = std::max(Widest, Strides[Input.Node]);
  if (!N.Op)
    return Widest;
  if (N.is(OpClass::SpecialRegister))
    return N.Op->Register == ptx::Special::Lane ||
           (N.Op->Register == ptx::Special::ThreadIndex && !N.Op->Axis);
  if (Widest == 0 || N.resultBits() == 1)
    return 0;
  if (!ptx::isSelfContained(N.Op->Class) || N.Op->IsFloat)
    return LoadedStride;

  const auto Operand = [&](unsigned Index) {
    const auto From = Flow.producerOfOperand(N, Index);
    return From ? Strides[*From] : 0;
  };
  const float Literal = std::abs(Flow.constantOperand(N, 2).value_or(0));
  if (N.is(OpClass::Multiply) || N.is(OpClass::MultiplyAdd)) {
    const float Factor = Literal ? Literal : UnknownStride;
    return std::max(N.has(ptx::Modifier::Hi)
                        ? 0
                        : std::max(Operand(1), Operand(2)) * Factor,
                    Operand(3));
  }
  if (N.is(Opcode::Shl))
    return Widest * std::exp2(std::min(Literal, 12.0F));
  if (N.is(Opcode::Shr))
    return std::floor(Widest / std::exp2(std::min(Literal, 12.0F)));
  if (N.is(Opcode::Div))
    return 0;
  // A mask of high bits rounds down, as a division does.
  if (N.is(Opcode::And) && Literal >= 32 && std::fmod(Literal, 32) == 0)
    return Widest >= 32 ? Widest : 0;
  return Widest;
}

std::vector<float> laneStridesOf(const Dataflow &Flow) {
  std::vector<float> Strides(Flow.Nodes.size());
  Flow.propagateForward([&](unsigned Index) {
    const float New =
        std::min(strideOf(Flow, Flow.Nodes[Index], Strides), UnknownStride);
    return New > Strides[Index] && (Strides[Index] = New) > 0;
  });
  return Strides;
}

} // namespace sdc
