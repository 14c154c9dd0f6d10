#include "passes/Approximations.h"

#include "passes/Calls.h"
#include "passes/Eligibility.h"
#include "passes/Footprints.h"
#include "passes/Fusions.h"
#include "passes/Redundancy.h"

#include "llvm/IR/Module.h"

#include <map>

using namespace llvm;

namespace sdc {

using ptx::OpClass;
using Node = Dataflow::Node;

static constexpr StringLiteral GivenConstantsAttribute = "sdc-given-constants";

bool isFoldable(const Node &N) {
  return N.Op && N.Op->isApproximate() && N.Op->Bits == 32 &&
         !N.named("tanh") && N.Op->Results == 1 && !N.IsConstant;
}

/// For each node, whether it is a constant on some path or in some round.
static std::vector<bool> possibleConstants(const Dataflow &Flow) {
  std::vector<bool> May(Flow.Nodes.size());
  const auto Holds = [&](Dataflow::Edge Input) { return May[Input.Node]; };
  Flow.propagateForward([&](unsigned Index) {
    const Node &N = Flow.Nodes[Index];
    if (May[Index] || N.isBranch())
      return false;
    if (N.isPhi())
      May[Index] = any_of(N.Inputs, Holds);
    else if (N.is(OpClass::Load))
      May[Index] = N.Op->Memory == ptx::Space::Param &&
                   N.I->getFunction()->hasFnAttribute(GivenConstantsAttribute);
    else if (N.named("selp"))
      // Once it knows the predicate, one constant is enough.
      May[Index] = !N.Inputs.empty() && Holds(N.Inputs.back()) &&
                   (N.Inputs.size() < 3 || any_of(drop_end(N.Inputs), Holds));
    else
      May[Index] = N.Op->Class < OpClass::SpecialRegister &&
                   N.Op->Special == ptx::SpecialKind::NotSpecial &&
                   all_of(N.Inputs, Holds);
    return static_cast<bool>(May[Index]);
  });
  return May;
}

void findConstantArguments(Module &M, FunctionAnalysisManager &Analyses) {
  if (all_of(M, isKernel))
    return;
  SmallVector<Function *> Pending(make_pointer_range(M));
  while (!Pending.empty()) {
    const Dataflow &Flow =
        Analyses.getResult<DataflowAnalysis>(*Pending.pop_back_val());
    const std::vector<bool> May = possibleConstants(Flow);
    bool Passes = false;
    for (const Node &N : Flow.Nodes) {
      Passes |= N.is(OpClass::Store) && N.Op->Memory == ptx::Space::Param &&
                all_of(N.Inputs, [&](auto Input) { return May[Input.Node]; });
      if (!N.is(OpClass::Call) || !std::exchange(Passes, false))
        continue;
      if (Function *Callee = calleeOf(M, *N.Op);
          Callee && !Callee->hasFnAttribute(GivenConstantsAttribute)) {
        Callee->addFnAttr(GivenConstantsAttribute);
        Pending.push_back(Callee);
      }
    }
    Analyses.clear();
  }
}

/// The node behind N's last operand, unless that is plainly a constant, which
/// twins fold alike.
static std::optional<unsigned> foldedOperand(const Dataflow &Flow,
                                             const Node &N) {
  auto From = isFoldable(N)
                  ? Flow.producerOfOperand(N, N.Op->Syntax.Operands.size() - 1)
                  : std::nullopt;
  while (From && passesOn(Flow.Nodes[*From].Op) &&
         Flow.Nodes[*From].Inputs.size() == 1)
    From = Flow.Nodes[*From].Inputs.front().Node;
  return From && !Flow.Nodes[*From].IsConstant ? From : std::nullopt;
}

bool mayFoldApproximation(const Dataflow &Flow) {
  const std::vector<bool> May = possibleConstants(Flow);
  return any_of(Flow.Nodes, [&](const Node &N) {
    const auto From = foldedOperand(Flow, N);
    return From && May[*From];
  });
}

static bool hasExactForm(const Node &N) {
  return (N.named("div") || N.named("rcp") || N.named("sqrt")) &&
         !N.Op->Syntax.Guard;
}

/// ptxas takes roots and reciprocals to the nearest, and divides by
/// multiplying.
static void makeExact(const Node &N) {
  auto &Call = cast<CallInst>(*N.I);
  IRBuilder<> B(&Call);
  const std::string Type =
      N.Op->Syntax.has(".ftz") ? ".ftz.f32 $0, " : ".f32 $0, ";
  CallInst *Exact = ptx::createAsm(
      B, (N.named("sqrt") ? "sqrt.rn" : "rcp.rn") + Type + "$1;",
      {Call.getType()}, {Call.getArgOperand(Call.arg_size() - 1)});
  Exact->copyMetadata(Call);
  if (N.named("div")) {
    Exact =
        Call.arg_size() == 2
            ? ptx::createAsm(B, "mul" + Type + "$1, $2;", {Call.getType()},
                             {Call.getArgOperand(0), Exact})
            : ptx::createAsm(B,
                             "mul" + Type +
                                 ptx::spell(N.Op->Syntax.Operands[1]) + ", $1;",
                             {Call.getType()}, {Exact});
    Exact->copyMetadata(Call);
  }
  Exact->takeName(&Call);
  Call.replaceAllUsesWith(Exact);
  Call.eraseFromParent();
}

std::vector<unsigned> pinApproximations(const Dataflow &Flow,
                                        const ptx::MachineCode &Plain) {
  std::vector<unsigned> Uncertain;
  if (none_of(Flow.Nodes, isFoldable))
    return Uncertain;

  // Instructions that ask the same of one value share their machine code.
  const auto KeyOf = [&](const Node &N) {
    return std::pair(*foldedOperand(Flow, N),
                     N.named("div") ? "rcp" : N.Op->Syntax.Name);
  };
  std::map<std::pair<unsigned, StringRef>, unsigned> Asked;
  for (const Node &N : Flow.Nodes)
    if (foldedOperand(Flow, N))
      Asked[KeyOf(N)] += Plain.lookup(ptx::siteOf(*N.I)->Index).Approximations;

  const std::vector<bool> May = possibleConstants(Flow),
                          Joined = Flow.dependents([&](unsigned Index) {
                            return Flow.Nodes[Index].isPhi();
                          });
  const auto Copies = copiesOf(Flow, Plain);
  ptx::Decoder Decode;
  const Redundancy Redundant(*Flow.Nodes.front().I->getFunction(), Decode);
  SmallVector<const Node *> Folded;
  for (const Node &N : Flow.Nodes) {
    const auto From = foldedOperand(Flow, N);
    if (!From || Redundant.isDead(*N.I))
      continue;
    const unsigned Times = Asked[KeyOf(N)];
    const bool Vanished =
        !Plain.empty() && !Times && !Redundant.isRepeated(*N.I);
    // Whether it folds may depend on how it unrolls.
    const bool Fragile = !Plain.empty() && May[*From] && Joined[*From];
    if (Fragile && Vanished && hasExactForm(N)) {
      Folded.push_back(&N);
      continue;
    }
    if (Vanished || May[*From])
      forbidTwin(*N.I, "approximation that ptxas may work out");
    if (Fragile &&
        (Vanished || (Flow.Nodes[*From].LoopDepth >= N.LoopDepth &&
                      Times < Copies.lookup_or(N.I->getParent(), 1U))))
      Uncertain.push_back(ptx::siteOf(*N.I)->Line);
  }
  for (const Node *N : Folded)
    makeExact(*N);
  return Uncertain;
}

} // namespace sdc
