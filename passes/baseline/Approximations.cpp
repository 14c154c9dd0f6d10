#include "passes/baseline/Approximations.h"

#include "passes/Session.h"
#include "passes/analysis/Calls.h"
#include "passes/baseline/Redundancy.h"
#include "passes/checks/Handler.h"
#include "passes/schemes/twin/Eligibility.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"

#include <map>

using namespace llvm;
using sdc::ptx::Modifier;
using sdc::ptx::Opcode;

namespace sdc {

using ptx::OpClass;
using Node = Dataflow::Node;

/// Whether ptxas works N out exactly if it knows the last operand.
static bool isFoldable(const Node &N) {
  return N.Op && N.Op->isApproximate() && N.Op->Bits == 32 &&
         !N.is(Opcode::Tanh) && N.Op->Results == 1 && !N.IsConstant;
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
                   N.I->getFunction()->hasFnAttribute(note::GivenConstants);
    else if (N.is(Opcode::Selp))
      // Once it knows the predicate, one constant is enough.
      May[Index] = !N.Inputs.empty() && Holds(N.Inputs.back()) &&
                   (N.Inputs.size() < 3 || any_of(drop_end(N.Inputs), Holds));
    else
      May[Index] = ptx::onlyComputes(N.Op->Class) &&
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
          Callee && !Callee->hasFnAttribute(note::GivenConstants)) {
        Callee->addFnAttr(note::GivenConstants);
        Pending.push_back(Callee);
      }
    }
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

static bool takesReciprocal(const Node &N) {
  return N.is(Opcode::Div) || N.is(Opcode::Rcp);
}

/// Whether ptxas may take N, the reciprocal of Of, together with it: 1 / (1 /
/// x) is x, and 1 / 2^x is 2^-x.
static bool mayCombine(const Node &N, const Node &Of) {
  return takesReciprocal(N) && isFoldable(Of) &&
         (Of.is(Opcode::Rcp) || Of.is(Opcode::Ex2)) && N.has(Modifier::Ftz) &&
         Of.Op->has(Modifier::Ftz) && !Of.Op->Syntax.Guard &&
         Of.Inputs.size() == 1;
}

/// How often ptxas has written each block out, as far as its arithmetic shows.
static DenseMap<const BasicBlock *, unsigned>
leastCopiesOf(const Dataflow &Flow, const ptx::MachineCode &Plain) {
  DenseMap<const BasicBlock *, unsigned> Copies;
  for (const Node &N : Flow.Nodes)
    if (N.is(OpClass::Add) || N.is(OpClass::Multiply) ||
        N.is(OpClass::MultiplyAdd))
      if (const unsigned Count =
              Plain.lookup(ptx::siteOf(*N.I)->Index).Arithmetic) {
        unsigned &Least =
            Copies.try_emplace(N.I->getParent(), Count).first->second;
        Least = std::min(Least, Count);
      }
  return Copies;
}

/// The blocks that come before a test in the middle of their loop. ptxas moves
/// the test to the end by writing them out ahead of the loop, for the first
/// round. What it works out there may leave no instruction to count.
static DenseSet<const BasicBlock *> blocksBeforeTests(Function &F, Session &S) {
  const DominatorTree &Tree = S.get<DominatorTreeAnalysis>(F);
  const LoopInfo &Loops = S.get<LoopAnalysis>(F);
  DenseSet<const BasicBlock *> Before;
  for (const BasicBlock &Test : F) {
    const Loop *L = Loops.getLoopFor(&Test);
    const auto GoesOn = [&](const BasicBlock *Next) {
      return L->contains(Next) && Next != L->getHeader() &&
             (Next->size() > 1 || Next->getSingleSuccessor() != L->getHeader());
    };
    if (!L || !L->isLoopExiting(&Test) || none_of(successors(&Test), GoesOn))
      continue;
    for (const DomTreeNode *At = Tree.getNode(&Test);
         L->contains(At->getBlock()) && Before.insert(At->getBlock()).second;)
      At = At->getIDom();
  }
  return Before;
}

namespace {

/// Rewrites an approximation so that ptxas has no choice left.
class Rewriter {
public:
  explicit Rewriter(const Node &N)
      : N(N), Call(cast<CallInst>(*N.I)), B(&Call),
        Operand(Call.getArgOperandUse(
            *N.Op->argumentOf(N.Op->Syntax.Operands.back().back()))) {}

  static bool canReplace(const Node &N) {
    return (takesReciprocal(N) || N.is(Opcode::Sqrt)) && !N.Op->Syntax.Guard;
  }

  void hideOperand() {
    Value *Zero = ptx::createAsm(B, ZeroWithoutMemory, {B.getInt32Ty()}, {});
    Operand = sited(ptx::createAsm(B, "xor.b32 $0, $1, $2;", {Call.getType()},
                                   {Operand, Zero}));
  }

  /// ptxas takes roots and reciprocals to the nearest.
  void makeExact() {
    replace(sited(
        exactly(N.is(Opcode::Sqrt) ? Opcode::Sqrt : Opcode::Rcp, {{Operand}})
            .prepend(Modifier::Rn)
            .create(B)));
  }

  void combineWith(const Node &Of) {
    Value *Inner = Of.I->getOperand(0);
    if (Of.is(Opcode::Ex2)) {
      Inner = sited(exactly(Opcode::Neg, {{Inner}}).keepOnlyType().create(B));
      Inner = sited(
          exactly(Opcode::Ex2, {{Inner}}).prepend(Modifier::Approx).create(B));
    }
    replace(Inner);
  }

private:
  ptx::InstructionBuilder exactly(Opcode Id,
                                  ArrayRef<ptx::Operand> Inputs) const {
    return N.copy()
        .setOpcode(Id)
        .drop(Modifier::Approx)
        .drop(Modifier::Full)
        .setInputs(Inputs);
  }

  Value *sited(CallInst *Added) const {
    ptx::setSite(*Added, *ptx::siteOf(Call));
    return Added;
  }

  /// A division multiplies by the reciprocal.
  void replace(Value *Result) {
    if (N.is(Opcode::Div))
      Result =
          sited(exactly(Opcode::Mul, {ptx::operandOf(Call, *N.Op, 1), {Result}})
                    .create(B));
    Call.replaceAllUsesWith(Result);
    Call.eraseFromParent();
  }

  const Node &N;
  CallInst &Call;
  IRBuilder<> B;
  Use &Operand;
};

} // namespace

/// Gives the PTX lines whose results may differ from the plain build's.
static std::vector<unsigned> pinApproximations(Function &F, Session &S) {
  const Dataflow &Flow = S.get<DataflowAnalysis>(F);
  const ptx::MachineCode &Plain = S.plain().codeOf(F);
  std::vector<unsigned> Uncertain;
  ptx::Decoder Decode;
  const Redundancy Redundant(F, Decode);

  // Instructions that ask the same of one value share their machine code, and
  // so may those that ask it of equal values.
  const auto KeyOf = [&](const Node &N, bool ByValue) {
    const unsigned From = *foldedOperand(Flow, N);
    return std::tuple(ByValue,
                      ByValue ? Redundant.numberOf(*Flow.Nodes[From].I) : From,
                      takesReciprocal(N) ? Opcode::Rcp : N.Op->Row->Id);
  };
  struct Count {
    /// Machine instructions for what was asked, and for any approximation.
    unsigned Own = 0, Any = 0;
  };
  std::map<std::tuple<bool, size_t, Opcode>, Count> Asked;
  for (const Node &N : Flow.Nodes)
    for (const bool ByValue : {false, true})
      if (foldedOperand(Flow, N)) {
        const ptx::Translation Code = Plain.lookup(ptx::siteOf(*N.I)->Index);
        Count &Seen = Asked[KeyOf(N, ByValue)];
        Seen.Own += takesReciprocal(N) ? Code.Reciprocals : Code.Approximations;
        Seen.Any += Code.Approximations;
      }

  const std::vector<bool> May = possibleConstants(Flow),
                          Joined = Flow.dependents([&](unsigned Index) {
                            return Flow.Nodes[Index].isPhi();
                          });
  const auto Copies = leastCopiesOf(Flow, Plain);
  const auto Peeled = blocksBeforeTests(F, S);
  const auto FoldedInSomeRounds = [&](const Node &N, unsigned Times) {
    const BasicBlock *Block = N.I->getParent();
    // Arithmetic on N that is never a constant stays in each copy of the block.
    const auto ShowsNoOtherCopy = [&](Dataflow::Edge Use) {
      const Instruction &User = *Flow.Nodes[Use.Node].I;
      return Flow.Nodes[Use.Node].Op && !May[Use.Node] &&
             User.getParent() == Block &&
             Plain.lookup(ptx::siteOf(User)->Index).Arithmetic == Times;
    };
    return Times < Copies.lookup_or(Block, 1U) ||
           (Peeled.contains(Block) && none_of(N.Users, ShowsNoOtherCopy));
  };
  std::vector<std::function<void()>> Rewrites;
  for (const Node &N : Flow.Nodes) {
    const auto From = foldedOperand(Flow, N);
    if (!From || Redundant.isDead(*N.I))
      continue;
    const Node &Of = Flow.Nodes[*From];
    const unsigned Times = Asked[KeyOf(N, !Asked[KeyOf(N, false)].Any)].Own;
    // What ptxas does with these depends on how it unrolls, or on other uses.
    const bool Folds = May[*From] && Joined[*From],
               Combines = mayCombine(N, Of);
    if (Plain.empty() || (!Folds && !Combines)) {
      if (May[*From] || Combines || (!Plain.empty() && !Times))
        forbidTwin(*N.I, "approximation that ptxas may work out");
    } else if (Times) {
      Rewrites.emplace_back([&N] { Rewriter(N).hideOperand(); });
      if (Folds && Of.LoopDepth >= N.LoopDepth && FoldedInSomeRounds(N, Times))
        Uncertain.push_back(ptx::siteOf(*N.I)->Line);
    } else if (Rewriter::canReplace(N) && !Folds &&
               Flow.producerOfOperand(N, N.Op->Syntax.Operands.size() - 1) ==
                   From) {
      Rewrites.emplace_back([&N, &Of] { Rewriter(N).combineWith(Of); });
    } else if (Rewriter::canReplace(N) && !Combines) {
      Rewrites.emplace_back([&N] { Rewriter(N).makeExact(); });
    } else {
      // It may not be nvcc's result, but it is that of every version.
      Rewrites.emplace_back([&N] { Rewriter(N).hideOperand(); });
      Uncertain.push_back(ptx::siteOf(*N.I)->Line);
    }
  }
  // Last first, so that none has lost the instruction that it reads.
  for (const auto &Rewrite : reverse(Rewrites))
    Rewrite();
  return Uncertain;
}

Error pinApproximations(Module &M, Session &S) {
  for (Function &F : M) {
    if (!F.hasFnAttribute(note::Scheme) ||
        none_of(S.get<DataflowAnalysis>(F).Nodes, isFoldable))
      continue;
    const auto Lines = pinApproximations(F, S);
    S.changed(F);
    if (!Lines.empty())
      warn(F, Warning::Rounding,
           "may round differently from nvcc's build, in which ptxas works out "
           "the approximation on PTX line " +
               Twine(Lines.front()) +
               " exactly, in some or all rounds of a loop");
  }
  return Error::success();
}

} // namespace sdc
