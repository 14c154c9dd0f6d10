#include "passes/cost/Workload.h"

#include "passes/cost/Footprints.h"
#include "passes/cost/Strides.h"

#include <numeric>

using namespace llvm;
using sdc::ptx::OpClass;
using sdc::ptx::Opcode;
using sdc::ptx::Space;

namespace sdc {

using Node = Dataflow::Node;

static double cacheCycles(const Node &N, Space Where, float Stride) {
  const double Words = std::max(
      N.Op->Results ? N.resultBits() / 32.0
                    : N.Op->Bits / 32.0 * count(N.Op->Roles, ptx::Role::Value),
      1.0);
  // The rows of a matrix fragment lie in different lines.
  if (N.is(Opcode::Wmma))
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
static Cycles unitCycles(const Node &N, Space Where, float Stride,
                         const ptx::Rates &Speed) {
  Cycles Busy{};
  if (N.is(OpClass::Texture))
    Busy[Textures] = Speed.Texture;
  else if (N.is(OpClass::Tensor))
    Busy[Mathematics] = Speed.Tensor * N.Op->Size;
  else if (N.is(OpClass::Divide) || N.is(OpClass::Transcendental))
    Busy[Mathematics] = Speed.Function;
  else if (N.is(Opcode::Shfl))
    Busy[DataCache] = 1;
  else if (Where == Space::Constant || Where == Space::Param)
    // Each address of a warp is fetched in turn.
    Busy[Fetches] = Stride > 0 ? 31 * Speed.Fetch : 0;
  else if (N.has(ptx::ReadsMemory) || N.has(ptx::WritesMemory))
    Busy[DataCache] = cacheCycles(N, Where, Stride);
  else if (N.Op->IsFloat && N.Op->Bits == 64 && !N.is(OpClass::Move))
    Busy[Mathematics] = Speed.Double;
  return Busy;
}

static Workload workloadOf(const Node &N, const Access &Touched, float Stride,
                           const Footprint &Code, const ptx::Rates &Speed) {
  Workload W{unitCycles(N, Touched.Space, Stride, Speed)};
  // A load that is part of a wider one is cheaper, but not free.
  if (N.is(OpClass::Load) && N.Op->Size == 1)
    W.Own[DataCache] *= std::min((1 + 2 * Code.Size) / 3, 1.0);
  W.Own[Issue] = Code.Size * Speed.IssueSlot;
  W.Twin = W.Own;
  W.Own[Fetches] += Code.Fetches * Speed.Fetch;
  // These twins are fetched into registers, where ptxas had no need to.
  if (N.is(OpClass::SpecialRegister) || readsConstantBank(N)) {
    W.Twin[Issue] = Speed.IssueSlot;
    // Short of registers, it fetches a table's entry once for the whole warp.
    if (Touched.Space != Space::Constant || Stride > 0)
      W.Twin[Fetches] += Speed.Fetch;
  }
  for (Cycles *Busy : {&W.Own, &W.Twin})
    for (double &Amount : *Busy)
      Amount *= N.Executions;
  W.Targets = Code.Targets * N.Executions;
  W.Merged = std::max(N.Op->Size - Code.Size, 0.0) * N.Executions;
  return W;
}

std::vector<Workload> workloadsOf(const Dataflow &Flow,
                                  ArrayRef<Access> Accesses,
                                  const ptx::MachineCode &Plain,
                                  const ptx::Rates &Speed) {
  const std::vector<float> Strides = laneStridesOf(Flow);
  std::vector<Workload> All(Flow.Nodes.size());
  for (const auto [N, Touched, Code, W] :
       zip(Flow.Nodes, Accesses, footprintsOf(Flow, Plain), All)) {
    const auto Base = N.addressInput();
    if (N.Op)
      W = workloadOf(N, Touched, Base ? Strides[*Base] : 0, Code, Speed);
    else
      W.Own[Issue] = Code.Size * Speed.IssueSlot * N.Executions;
  }
  return All;
}

} // namespace sdc
