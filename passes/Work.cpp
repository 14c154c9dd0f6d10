#include "passes/Work.h"

#include "passes/Footprints.h"
#include "passes/Strides.h"

#include <numeric>

using namespace llvm;
using sdc::ptx::OpClass;
using sdc::ptx::Space;

namespace sdc {

// An H100's rates, in cycles for one warp. The data cache takes one cycle for
// each line or bank conflict.
static constexpr double FetchCycles = 2, TextureCycles = 8, FunctionCycles = 2,
                        DoubleCycles = 0.5, TensorCycles = 2;

using Node = Dataflow::Node;

static double cacheCycles(const Node &N, Space Where, float Stride) {
  const double Words = std::max(
      N.Op->Results ? N.resultBits() / 32.0
                    : N.Op->Bits / 32.0 * count(N.Op->Roles, ptx::Role::Value),
      1.0);
  // The rows of a matrix fragment lie in different lines.
  if (N.named("wmma"))
    return Where == Space::Shared ? 4 : 32;
  if (Stride == 0)
    return std::max(Words / 2, 1.0);
  if (Where == Space::Local)
    return Words;
  if (Where != Space::Shared)
    return std::clamp<double>(Stride / 4, 1.3 * Words, 32);
  if (Stride == UnknownStride)
    return 2 * Words;
  return std::max<double>(
      Words, std::gcd(std::max(static_cast<int>(Stride) / 4, 1), 32));
}

/// For one execution, without its issue slots.
static Cycles unitCycles(const Node &N, Space Where, float Stride) {
  Cycles Busy{};
  if (N.is(OpClass::Texture))
    Busy[Textures] = TextureCycles;
  else if (N.is(OpClass::Tensor))
    Busy[Mathematics] = TensorCycles * N.Op->Size;
  else if (N.is(OpClass::Divide) || N.is(OpClass::Transcendental))
    Busy[Mathematics] = FunctionCycles;
  else if (N.named("shfl"))
    Busy[DataCache] = 1;
  else if (Where == Space::Constant || Where == Space::Param)
    // Each address of a warp is fetched in turn.
    Busy[Fetches] = Stride > 0 ? 31 * FetchCycles : 0;
  else if (N.has(ptx::ReadsMemory) || N.has(ptx::WritesMemory))
    Busy[DataCache] = cacheCycles(N, Where, Stride);
  else if (N.Op->IsFloat && N.Op->Bits == 64 && !N.is(OpClass::Move))
    Busy[Mathematics] = DoubleCycles;
  return Busy;
}

static Work workOfOne(const Node &N, const Access &Touched, float Stride,
                      const Footprint &Code) {
  Work W{unitCycles(N, Touched.Space, Stride)};
  // A load that is part of a wider one is cheaper, but not free.
  if (N.is(OpClass::Load) && N.Op->Size == 1)
    W.Own[DataCache] *= std::min((1 + 2 * Code.Size) / 3, 1.0);
  W.Own[Issue] = Code.Size * CyclesPerSlot;
  W.Twin = W.Own;
  W.Own[Fetches] += Code.Fetches * FetchCycles;
  // These twins are fetched into registers, where ptxas had no need to.
  if (N.is(OpClass::SpecialRegister) || readsConstantBank(N)) {
    W.Twin[Issue] = CyclesPerSlot;
    // Short of registers, it fetches a table's entry once for the whole warp.
    if (Touched.Space != Space::Constant || Stride > 0)
      W.Twin[Fetches] += FetchCycles;
  }
  for (Cycles *Busy : {&W.Own, &W.Twin})
    for (double &Amount : *Busy)
      Amount *= N.Executions;
  W.Targets = Code.Targets * N.Executions;
  W.Merged = std::max(N.Op->Size - Code.Size, 0.0) * N.Executions;
  return W;
}

std::vector<Work> workOf(const Dataflow &Flow, ArrayRef<Access> Accesses,
                         const ptx::MachineCode &Plain) {
  const std::vector<float> Strides = laneStridesOf(Flow);
  std::vector<Work> All(Flow.Nodes.size());
  for (const auto [N, Touched, Code, W] :
       zip(Flow.Nodes, Accesses, footprintsOf(Flow, Plain), All)) {
    const auto Base = N.addressInput();
    if (N.Op)
      W = workOfOne(N, Touched, Base ? Strides[*Base] : 0, Code);
    else
      W.Own[Issue] = Code.Size * CyclesPerSlot * N.Executions;
  }
  return All;
}

} // namespace sdc
