#include "passes/schemes/rehearsal/Effects.h"

#include "passes/analysis/Calls.h"

using namespace llvm;
using sdc::ptx::Modifier;
using sdc::ptx::OpClass;
using sdc::ptx::Opcode;
using sdc::ptx::Space;

namespace sdc {

static Effect barred(StringRef Why) { return {Effect::None, Why}; }

static constexpr StringLiteral
    UnknownEffect = "an instruction may have an effect outside its block",
    FollowsScheduling = "a result may depend on scheduling";

static Effect effectOfSpecial(const Dataflow::Node &N) {
  const ptx::Operation &Op = *N.Op;
  using enum ptx::Special;
  if (Op.Special == ptx::SpecialKind::Volatile ||
      is_contained({OfLaunch, GridWorkspace}, Op.Register))
    return barred("it reads a timer, or where and how it was launched");
  if (!is_contained({BlockIndex, BlockCount, ClusterIndex, ClusterCount},
                    Op.Register))
    return {};
  if (!N.is(OpClass::SpecialRegister) || !N.I->getType()->isIntegerTy(32) ||
      Op.Syntax.Guard)
    return barred("it reads its block's index in an unusual way");
  return {Effect::Position};
}

static Effect effectOfAtomic(const Dataflow::Node &N, Space In) {
  if (!N.is(Opcode::Red) && !N.is(Opcode::Atom))
    return barred(UnknownEffect);
  if (!N.I->use_empty())
    return barred("it uses the result of an atomic");
  if (In != Space::Global &&
      (N.Op->IsFloat || N.Op->hasAny({Modifier::Cas, Modifier::Exch})))
    return barred(FollowsScheduling);
  return {In == Space::Shared ? Effect::None : Effect::Write};
}

/// A copy names the space of its destination first.
static Effect effectOfCopy(const ptx::Operation &Op) {
  using enum Modifier;
  if (Op.Memory == Space::Global && !Op.has(Prefetch))
    return {Effect::Write};
  if (Op.has(Reduce))
    return barred(FollowsScheduling);
  return {Op.has(Global) && !Op.has(Prefetch) ? Effect::Fetch : Effect::None};
}

static Effect effectOfAccess(const Dataflow::Node &N, Space In) {
  using enum Modifier;
  const ptx::Operation &Op = *N.Op;
  if (Op.hasAny({Volatile, Acquire, Release, AcqRel, Mmio, Cv, Lu}) ||
      (Op.has(Relaxed) && !N.is(OpClass::Atomic)))
    return barred("it has a volatile or synchronising access");
  if (N.is(Opcode::Cp))
    return effectOfCopy(Op);
  if (Op.has(Async))
    return barred(UnknownEffect);
  if (N.is(OpClass::Atomic))
    return effectOfAtomic(N, In);
  if (N.is(Opcode::Ldmatrix) || N.is(Opcode::Stmatrix))
    return {};
  if (!is_contained({Opcode::Ld, Opcode::Ldu, Opcode::St, Opcode::Wmma},
                    Op.Row->Id))
    return barred(UnknownEffect);
  if (In != Space::Global && In != Space::Generic)
    return {};
  if (In == Space::Generic && !Op.Symbol.empty() && !Op.Held)
    return barred(UnknownEffect);
  if (Op.Held && Op.Bits != 32)
    return barred("it moves a register of a width that cannot be folded");
  return {N.is(OpClass::Load) ? Effect::Read : Effect::Write};
}

Effect effectOf(const Dataflow::Node &N, const Access &Touched) {
  if (!N.Op)
    return {};
  const ptx::Operation &Op = *N.Op;
  if (Op.Special != ptx::SpecialKind::NotSpecial)
    return effectOfSpecial(N);
  if (ptx::onlyComputes(Op.Class))
    return {};
  switch (Op.Class) {
  case OpClass::Load:
  case OpClass::Store:
  case OpClass::Atomic:
    return effectOfAccess(N, Touched.Space);
  case OpClass::Texture:
    return {N.is(Opcode::Txq) ? Effect::None : Effect::Read};
  case OpClass::Exchange:
    return barred(Op.has(Modifier::Sync) ? "" : FollowsScheduling);
  case OpClass::Call:
    return barred(calleeOf(*N.I->getModule(), Op)
                      ? ""
                      : "it calls through a pointer, or out of its module");
  default:
    using enum Opcode;
    const bool StaysInside =
        is_contained({Mma, Wmma, Wgmma, Bar, Barrier, Mbarrier, Membar, Fence,
                      Prefetch, Prefetchu, Createpolicy, Getctarank, Setmaxnreg,
                      Griddepcontrol, Nanosleep, Exit, Trap},
                     Op.Row->Id);
    return barred(StaysInside ? "" : UnknownEffect);
  }
}

} // namespace sdc
