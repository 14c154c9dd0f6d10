#include "passes/analysis/Memory.h"

#include "passes/analysis/Calls.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using sdc::ptx::Modifier;
using sdc::ptx::OpClass;
using sdc::ptx::Opcode;
using sdc::ptx::Space;

namespace sdc {

AnalysisKey MemoryAnalysis::Key;

static constexpr uint64_t Anywhere = ~uint64_t{0}, OwnStack = 1;

bool readsKernelParameter(const Function &F, const ptx::Operation &Op) {
  if (!isKernel(F) || Op.Class != OpClass::Load || Op.Memory != Space::Param)
    return false;
  // Only a kernel's parameters can be reached through a register.
  return Op.Symbol.empty() ||
         is_contained(
             split(
                 F.getFnAttribute(ptx::ParametersAttribute).getValueAsString(),
                 ' '),
             Op.Symbol);
}

namespace {

/// Traces addresses back to the parameters and variables that they come from.
class BaseTracer {
public:
  BaseTracer(const Function &F, const Dataflow &Flow)
      : F(F), Flow(Flow), Carried(Flow.Nodes.size()) {
    for (const StringRef Name :
         ptx::moduleText(*F.getParent(), ptx::DynamicSharedMetadata))
      Bits[ptx::escapeAsm(Name)] = bitOf("");
    Flow.propagateForward([&](unsigned N) {
      const uint64_t Old = Carried[N];
      Carried[N] |= trace(Flow.Nodes[N]);
      return Carried[N] != Old;
    });
  }

  uint64_t basesOfAccess(const Dataflow::Node &N) {
    uint64_t Bases = N.Op->Symbol.empty() ? 0 : bitOf(N.Op->Symbol);
    for (const Dataflow::Edge &Input : N.Inputs)
      if (Input.Role == ptx::Role::Address)
        Bases |= Carried[Input.Node];
    return Bases ? Bases : Anywhere;
  }

private:
  /// Past 63 names the bits are shared, which only makes more loads race.
  uint64_t bitOf(StringRef Name) {
    return Bits.try_emplace(Name, uint64_t{2} << Bits.size() % 63)
        .first->second;
  }

  uint64_t trace(const Dataflow::Node &N) {
    uint64_t FromInputs = 0;
    for (const Dataflow::Edge &Input : N.Inputs)
      FromInputs |= Carried[Input.Node];
    if (N.resultBits() < 32)
      return 0;
    if (!N.Op)
      return FromInputs;
    const ptx::Operation &Op = *N.Op;
    if (Op.IsFloat || Op.Special != ptx::SpecialKind::NotSpecial)
      return 0;
    // Another block's shared memory, which our barriers do not order.
    if (Op.is(Opcode::Mapa))
      return Anywhere;
    if (Op.is(Opcode::Cvta) && Op.Memory == Space::Local)
      return OwnStack;
    if (readsKernelParameter(F, Op) && N.Inputs.empty() && Op.address())
      return Op.Bits < 64      ? 0
             : Op.Results == 1 ? bitOf(ptx::spell(*Op.address()))
                               : Anywhere;
    if (Op.Class == OpClass::Multiply || Op.Class == OpClass::Divide ||
        Op.is(Opcode::Shl))
      return 0;
    if (Op.Class == OpClass::MultiplyAdd) {
      const auto Addend = Op.argumentOf(Op.Syntax.Operands.back().front());
      const auto From =
          Addend ? Flow.producerOf(N.I->getOperand(*Addend)) : std::nullopt;
      return From ? Carried[*From] : 0;
    }
    if (!ptx::isSelfContained(Op.Class))
      return Anywhere;
    return FromInputs | (Op.Symbol.empty() ? 0 : bitOf(Op.Symbol));
  }

  const Function &F;
  const Dataflow &Flow;
  std::vector<uint64_t> Carried;
  StringMap<uint64_t> Bits;
};

} // namespace

static bool synchronisesBlock(const Dataflow::Node &N) {
  if (!N.is(OpClass::Barrier) || N.is(Opcode::Mbarrier))
    return false;
  const ptx::Instruction &I = N.Op->Syntax;
  if (I.Guard || N.has(Modifier::Warp) || N.has(Modifier::Cluster))
    return false;
  // With a thread count, only part of the block takes part.
  return (N.has(Modifier::Sync) && I.Operands.size() == 1) ||
         (N.has(Modifier::Red) && I.Operands.size() == 3);
}

/// For each node, a number that it shares with every node that another thread
/// of the block may be running at the same time.
static std::vector<unsigned> barrierIntervals(const Function &F,
                                              const Dataflow &Flow) {
  DenseMap<const BasicBlock *, unsigned> First, Last;
  unsigned Count = 0;
  for (const BasicBlock &Block : F)
    First[&Block] = Last[&Block] = Count++;
  std::vector<unsigned> Intervals;
  for (const Dataflow::Node &N : Flow.Nodes) {
    unsigned &Current = Last[N.I->getParent()];
    if (synchronisesBlock(N))
      Current = Count++;
    Intervals.push_back(Current);
  }
  IntEqClasses Joined(Count);
  for (const BasicBlock &Block : F)
    for (const BasicBlock *Next : successors(&Block))
      Joined.join(Last[&Block], First[Next]);
  Joined.compress();
  for (unsigned &Interval : Intervals)
    Interval = Joined[Interval];
  return Intervals;
}

static bool mayBeIn(Space Actual, Space Wanted) {
  return Actual == Wanted || Actual == Space::Generic;
}

std::vector<Access> MemoryAnalysis::run(Function &F,
                                        FunctionAnalysisManager &Analyses) {
  const Dataflow &Flow = Analyses.getResult<DataflowAnalysis>(F);
  const std::vector<unsigned> Intervals = barrierIntervals(F, Flow);
  BaseTracer Tracer(F, Flow);
  std::vector<Access> Accesses(Flow.Nodes.size());

  // A device function cannot see what its callers store. Asynchronous copies,
  // other blocks of a cluster and callees are not held back by our barriers.
  uint64_t GlobalStores = isKernel(F) ? 0 : Anywhere;
  uint64_t UnorderedSharedStores = GlobalStores, NamedStores = 0;
  DenseMap<unsigned, uint64_t> SharedStores;
  for (const auto [Index, N] : enumerate(Flow.Nodes)) {
    if (N.is(OpClass::Call) && mayStore(*F.getParent(), *N.Op))
      GlobalStores = UnorderedSharedStores = Anywhere;
    if (!N.has(ptx::ReadsMemory) && !N.has(ptx::WritesMemory))
      continue;
    Access &A = Accesses[Index];
    A = {N.Op->Memory, Tracer.basesOfAccess(N)};
    if (A.Space == Space::Generic && A.Bases == OwnStack)
      A.Space = Space::Local;
    if (!N.has(ptx::WritesMemory))
      continue;
    if (N.is(OpClass::Unknown) || N.has(ptx::Asynchronous))
      A = {Space::Generic, Anywhere};
    if (mayBeIn(A.Space, Space::Global))
      GlobalStores |= A.Bases;
    if (mayBeIn(A.Space, Space::Global) && A.Bases != Anywhere)
      NamedStores |= A.Bases;
    if (N.has(Modifier::Async) || N.has(Modifier::SharedCluster) ||
        (A.Space == Space::Generic && A.Bases == Anywhere))
      UnorderedSharedStores |=
          N.has(Modifier::SharedCluster) ? Anywhere : A.Bases;
    if (mayBeIn(A.Space, Space::Shared))
      SharedStores[Intervals[Index]] |= A.Bases;
  }

  for (const auto [Index, N] : enumerate(Flow.Nodes)) {
    Access &A = Accesses[Index];
    if (!N.is(OpClass::Load))
      continue;
    // These promise that the kernel leaves the memory alone. It is believed,
    // unless the function itself stores through the same pointer.
    if (N.has(Modifier::Nc) || N.is(Opcode::Ldu)) {
      A.IsShareable = true;
      A.MayRace = A.Bases != Anywhere && (A.Bases & NamedStores);
      continue;
    }
    uint64_t Written = 0;
    if (mayBeIn(A.Space, Space::Global))
      Written |= GlobalStores;
    if (mayBeIn(A.Space, Space::Shared))
      Written |= UnorderedSharedStores | SharedStores.lookup(Intervals[Index]);
    A.IsShareable =
        mayBeIn(A.Space, Space::Global) || mayBeIn(A.Space, Space::Shared);
    A.MayRace = (Written & A.Bases) || N.has(Modifier::SharedCluster) ||
                (A.Space == Space::Generic && A.Bases == Anywhere &&
                 !SharedStores.empty());
  }
  return Accesses;
}

} // namespace sdc
