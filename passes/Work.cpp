#include "passes/Work.h"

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

static ptx::Translation codeOf(const Node &N, const ptx::MachineCode &Plain) {
  return N.Op ? Plain.lookup(ptx::siteOf(*N.I)->Index) : ptx::Translation();
}

/// How many copies of each block ptxas made, as in unrolling a loop. It may
/// merge counters and addresses, but seldom accesses and floating-point steps.
static DenseMap<const BasicBlock *, unsigned>
copiesOf(const Dataflow &Flow, const ptx::MachineCode &Plain) {
  DenseMap<const BasicBlock *, std::pair<bool, unsigned>> Surest;
  for (const Node &N : Flow.Nodes) {
    const ptx::Translation Code = codeOf(N, Plain);
    if (!N.LoopDepth || !Code.size())
      continue;
    const bool Kept = Code.Adds || Code.Multiplies || Code.Fuses ||
                      (N.Op->Class >= OpClass::Load &&
                       N.Op->Memory != Space::Param && N.Op->Size == 1);
    const std::pair Own(!Kept, Code.size());
    auto &Best = Surest.try_emplace(N.I->getParent(), Own).first->second;
    Best = std::min(Best, Own);
  }
  DenseMap<const BasicBlock *, unsigned> Copies;
  for (const auto &[Block, Best] : Surest)
    Copies[Block] = Best.second;
  return Copies;
}

static double cacheCycles(const Node &N, Space Where, float Stride) {
  const double Words =
      std::max(N.Op->Results ? N.resultBits() / 32.0
                             : N.Op->Bits / 32.0 *
                                   count(N.Op->Roles, ptx::Role::Value),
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
  return std::max<double>(Words,
                          std::gcd(std::max(static_cast<int>(Stride) / 4, 1), 32));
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
                      const ptx::Translation *Code, double Copies) {
  const double Usual = N.Op->Size;
  // The rest belongs to a slow path, or to a neighbour.
  const double Size =
      Code ? std::min(Code->size() / Copies, 2 + 1.5 * Usual) : Usual;
  const double Each = Code && Code->size() ? Size / Code->size() : 0;
  Work W{unitCycles(N, Touched.Space, Stride)};
  W.Own[Issue] = Size * CyclesPerSlot;
  W.Targets = Code ? Each * (Code->PerLane + Code->PerWarp / 32.0) : Usual;
  W.Merged = std::max(Usual - Size, 0.0);
  W.Twin = W.Own;
  if (Code)
    W.Own[Fetches] += Each * Code->Fetches * FetchCycles;
  // These twins are fetched into registers, where ptxas had no need to.
  if (N.is(OpClass::SpecialRegister) ||
      (N.is(OpClass::Load) &&
       is_contained({Space::Param, Space::Constant}, Touched.Space))) {
    W.Twin[Issue] = CyclesPerSlot;
    W.Twin[Fetches] += FetchCycles;
  }
  for (Cycles *Busy : {&W.Own, &W.Twin})
    for (double &Amount : *Busy)
      Amount *= N.Executions;
  W.Targets *= N.Executions;
  W.Merged *= N.Executions;
  return W;
}

std::vector<Work> workOf(const Dataflow &Flow, ArrayRef<Access> Accesses,
                         const ptx::MachineCode &Plain) {
  const std::vector<float> Strides = laneStridesOf(Flow);
  const auto Copies = copiesOf(Flow, Plain);
  std::vector<Work> All(Flow.Nodes.size());
  for (const auto [N, Touched, W] : zip(Flow.Nodes, Accesses, All)) {
    const double Made = Copies.lookup_or(N.I->getParent(), 1U);
    if (N.isBranch())
      W.Own[Issue] = CyclesPerSlot * N.Executions / Made;
    if (!N.Op)
      continue;
    float Stride = 0;
    for (const Dataflow::Edge &Input : N.Inputs)
      if (Input.Role == ptx::Role::Address)
        Stride = Strides[Input.Node];
    const ptx::Translation Code = codeOf(N, Plain);
    W = workOfOne(N, Touched, Stride, Plain.empty() ? nullptr : &Code, Made);
    // ptxas merges neighbouring loads into one wider one.
    if (N.is(OpClass::Load) && !Plain.empty() && !Code.size())
      W.Own[DataCache] = W.Twin[DataCache] = W.Twin[DataCache] / 3;
  }
  return All;
}

} // namespace sdc
