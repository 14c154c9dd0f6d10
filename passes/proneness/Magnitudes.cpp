#include "passes/proneness/Magnitudes.h"

#include "passes/analysis/Frequency.h"

#include <cmath>

using namespace llvm;
using sdc::ptx::OpClass;
using sdc::ptx::Opcode;

namespace sdc {

static constexpr float Zero = -40;
/// A value that is chosen less often than this is for a special case.
static constexpr double Seldom = 0.02;

bool isZero(float Magnitude) { return Magnitude < Zero + 2; }

bool holdsFloat(const Dataflow &Flow, const Dataflow::Node &N, unsigned Hops) {
  if (N.Op && N.Op->IsFloat)
    return N.resultBits() > 1;
  if (N.JoinsFloat)
    return true;
  const bool Untyped = N.isPhi() || N.is(OpClass::Move) ||
                       N.is(OpClass::Load) || N.is(OpClass::Exchange);
  if (!Untyped || !Hops || N.Users.empty() ||
      N.Users.front().Role != ptx::Role::Value)
    return false;
  const Dataflow::Node &User = Flow.Nodes[N.Users.front().Node];
  return !User.is(OpClass::Convert) &&
         ((User.Op && User.Op->IsFloat) || holdsFloat(Flow, User, Hops - 1));
}

float operandMagnitude(const Dataflow &Flow, const Dataflow::Node &N,
                       unsigned Operand, ArrayRef<float> Magnitudes) {
  if (const auto Value = Flow.constantOperand(N, Operand))
    return std::isnormal(*Value)
               ? std::max<float>(std::log2(std::abs(*Value)), Zero)
               : Zero;
  const auto From = Flow.producerOfOperand(N, Operand);
  return From ? Magnitudes[*From] : 0;
}

/// Terms have either sign about as often as not.
static float magnitudeOfSum(float A, float B, float Terms = 1) {
  constexpr float Power = 1.7F;
  return std::log2(std::exp2(Power * A) + Terms * std::exp2(Power * B)) / Power;
}

/// The guesses drift in a long chain, and must not end at zero.
static float magnitudeOfProduct(float A, float B) {
  constexpr float Furthest = 12;
  return std::clamp(A + B, std::min({A, B, -Furthest}),
                    std::max({A, B, Furthest}));
}

/// Whether a multiply-add takes away a whole multiple of a constant, as `sin`
/// does.
static bool reducesArgument(const Dataflow &Flow, const Dataflow::Node &N) {
  auto Count = Flow.producerOfOperand(N, 1);
  double Step = Flow.constantOperand(N, 2).value_or(0);
  if (Count && Flow.Nodes[*Count].is(Opcode::Neg)) {
    Count = Flow.producerOfOperand(Flow.Nodes[*Count], 1);
    Step = -Step;
  }
  return N.Op->IsFloat && Step < 0 && Count &&
         Flow.Nodes[*Count].is(OpClass::Convert) && !Flow.constantOperand(N, 3);
}

static float guessMagnitude(const Dataflow &Flow, const Dataflow::Node &N,
                            ArrayRef<float> Known) {
  const bool IsFloat = holdsFloat(Flow, N);
  const auto Of = [&](unsigned Operand) {
    return operandMagnitude(Flow, N, Operand, Known);
  };
  const auto Shift = [&] {
    return static_cast<float>(Flow.constantOperand(N, 2).value_or(2));
  };
  switch (N.Op->Class) {
  case OpClass::Move:
  case OpClass::Exchange:
    if (!IsFloat || N.Op->IsFloat || !N.is(OpClass::Move))
      return Of(1);
    // The lower of a double's two words says nothing of its size.
    return N.Inputs.size() > 1 ? 0 : std::min(Of(1), 0.0F);
  case OpClass::Convert:
    if (IsFloat && N.Op->Syntax.Operands.size() == 3)
      return std::max(Of(1), Of(2));
    return IsFloat || Of(1) > 2 ? Of(1) : 4;
  case OpClass::Add:
    // Mathematical functions round by adding a huge number and taking it away.
    if (IsFloat && Flow.constantOperand(N, 2) && Of(2) > 20 &&
        std::abs(Of(1) - std::min(Of(2), -Zero)) < 1.5)
      return 1;
    return N.Op->Syntax.Operands.size() == 2 ? Of(1)
                                             : magnitudeOfSum(Of(1), Of(2));
  case OpClass::Multiply:
    return magnitudeOfProduct(Of(1), Of(2));
  case OpClass::MultiplyAdd:
    return reducesArgument(Flow, N)
               ? Of(3)
               : magnitudeOfSum(magnitudeOfProduct(Of(1), Of(2)), Of(3));
  case OpClass::Divide:
    return N.is(Opcode::Rem)   ? Of(2)
           : N.is(Opcode::Rcp) ? -Of(1)
                               : Of(1) - Of(2);
  case OpClass::Transcendental:
    return N.is(Opcode::Sqrt)    ? Of(1) / 2
           : N.is(Opcode::Rsqrt) ? -Of(1) / 2
                                 : 0;
  case OpClass::Shift:
    return Of(1) + (N.is(Opcode::Shl) ? Shift() : -Shift());
  case OpClass::Logic:
    return N.is(Opcode::And) ? std::min(Of(1), Of(2)) : std::max(Of(1), Of(2));
  case OpClass::Select:
    if (const auto Test = Flow.producerOfOperand(N, 3); Test && IsFloat)
      if (const double First = Flow.Nodes[*Test].Holds;
          First < Seldom || 1 - First < Seldom)
        return Of(First < Seldom ? 2 : 1);
    [[fallthrough]];
  case OpClass::MinMax:
    // A literal is often the answer for a special case.
    if (Flow.constantOperand(N, 1).has_value() ==
        Flow.constantOperand(N, 2).has_value())
      return std::max(Of(1), Of(2));
    return Of(Flow.constantOperand(N, 1) ? 2 : 1);
  case OpClass::SpecialRegister:
    return 4;
  case OpClass::Tensor:
    return 3;
  default:
    return IsFloat ? -1 : N.resultBits() == 1 ? 0 : 7;
  }
}

/// Mathematical functions first make their polynomial's argument small.
static bool isPolynomialArgument(const Dataflow &Flow,
                                 const Dataflow::Node &N) {
  return !N.is(OpClass::Divide) && !N.IsConstant &&
         count_if(N.Users, [&](Dataflow::Edge User) {
           const Dataflow::Node &By = Flow.Nodes[User.Node];
           if (!By.is(Opcode::Fma))
             return false;
           const auto SoFar = Flow.producerOfOperand(By, 1),
                      Argument = Flow.producerOfOperand(By, 2);
           // Coefficients from a table show only by Horner's scheme.
           const bool Repeats =
               SoFar && Flow.Nodes[*SoFar].is(Opcode::Fma) && Argument &&
               &Flow.Nodes[*Argument] == &N &&
               Flow.producerOfOperand(Flow.Nodes[*SoFar], 2) == Argument;
           return Repeats || (Flow.constantOperand(By, 3) && SoFar != Argument);
         }) >= 3;
}

/// The largest of its inputs, leaving out those for special cases.
static float magnitudeOfPhi(const Dataflow &Flow, unsigned Index,
                            ArrayRef<float> Known) {
  const Dataflow::Node &N = Flow.Nodes[Index];
  const bool IsFloat = holdsFloat(Flow, N);
  float Size = Zero;
  for (const Dataflow::Edge &Input : N.Inputs) {
    const Dataflow::Node &From = Flow.Nodes[Input.Node];
    if (IsFloat && From.LoopDepth >= N.LoopDepth &&
        From.Executions < Seldom * N.Executions)
      continue;
    const bool Grows = Input.Node > Index &&
                       !measured(*From.I, Measure::Magnitude) &&
                       (From.is(OpClass::Add) || From.is(OpClass::MultiplyAdd));
    Size = std::max(Size, IsFloat && !holdsFloat(Flow, From)
                              ? 0
                              : Known[Input.Node] + (Grows ? 1 : 0));
  }
  return Size;
}

std::vector<float> magnitudesOf(const Dataflow &Flow) {
  std::vector<float> Sizes(Flow.Nodes.size(), Zero);
  // The second sweep knows what one round of a loop adds.
  for (int Sweep = 0; Sweep < 2; ++Sweep)
    for (const auto [Index, N] : enumerate(Flow.Nodes)) {
      if (const auto Real = measured(*N.I, Measure::Magnitude)) {
        Sizes[Index] = std::clamp<float>(*Real, Zero, -Zero);
        continue;
      }
      float Size = Zero;
      if (N.isPhi())
        Size = magnitudeOfPhi(Flow, Index, Sizes);
      else if (N.Op)
        Size = std::min(guessMagnitude(Flow, N, Sizes),
                        isPolynomialArgument(Flow, N) ? -3 : INFINITY);
      Sizes[Index] = holdsFloat(Flow, N) ? std::clamp(Size, Zero, -Zero)
                                         : std::clamp(Size, 0.0F, 14.0F);
    }
  return Sizes;
}

} // namespace sdc
