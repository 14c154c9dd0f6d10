#include "passes/analysis/Dataflow.h"

#include "passes/analysis/Frequency.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"

#include <set>

using namespace llvm;

namespace sdc {

AnalysisKey DataflowAnalysis::Key;

unsigned Dataflow::Node::resultBits() const {
  Type *Result = I->getType();
  if (Result->isIntegerTy())
    return Result->getIntegerBitWidth();
  unsigned Bits = 0;
  for (const Type *Part : Result->subtypes())
    Bits += Part->getIntegerBitWidth();
  return Bits;
}

std::optional<unsigned> Dataflow::Node::addressInput() const {
  for (const Edge &Input : Inputs)
    if (Input.Role == ptx::Role::Address)
      return Input.Node;
  return std::nullopt;
}

std::optional<unsigned> Dataflow::producerOf(const Value *V) const {
  if (const auto *Part = dyn_cast<ExtractValueInst>(V))
    V = Part->getAggregateOperand();
  const auto Found = Index.find(V);
  if (Found == Index.end())
    return std::nullopt;
  return Found->second;
}

std::optional<unsigned> Dataflow::producerOfOperand(const Node &N,
                                                    unsigned Operand) const {
  if (!N.Op || Operand >= N.Op->Syntax.Operands.size())
    return std::nullopt;
  for (const ptx::Token &Word : N.Op->Syntax.Operands[Operand])
    if (const auto Argument = N.Op->argumentOf(Word))
      return producerOf(N.I->getOperand(*Argument));
  return std::nullopt;
}

std::optional<double> Dataflow::constantOperand(const Node &N,
                                                unsigned Operand) const {
  if (!N.Op || Operand >= N.Op->Syntax.Operands.size())
    return std::nullopt;
  const auto From = producerOfOperand(N, Operand);
  return ptx::literalValue(From && Nodes[*From].is(ptx::Opcode::Mov)
                               ? Nodes[*From].Op->Syntax.Operands.back()
                               : N.Op->Syntax.Operands[Operand]);
}

double Dataflow::chanceOfEdge(const BasicBlock &From,
                              const BasicBlock &To) const {
  const auto Branch = producerOf(From.getTerminator());
  if (!Branch || succ_size(&From) != 2)
    return 1.0 / succ_size(&From);
  const double First = Nodes[*Branch].Holds;
  return From.getTerminator()->getSuccessor(0) == &To ? First : 1 - First;
}

void Dataflow::propagateForward(function_ref<bool(unsigned)> Update) const {
  std::set<unsigned> Again;
  for (unsigned N = 0; N < Nodes.size(); ++N)
    if (Update(N))
      for (const Edge &User : Nodes[N].Users)
        if (User.Node <= N)
          Again.insert(User.Node);
  while (!Again.empty())
    if (const unsigned N = Again.extract(Again.begin()).value(); Update(N))
      for (const Edge &User : Nodes[N].Users)
        Again.insert(User.Node);
}

std::vector<bool>
Dataflow::dependents(function_ref<bool(unsigned)> IsSource) const {
  std::vector<bool> Found(Nodes.size());
  propagateForward([&](unsigned N) {
    if (Found[N])
      return false;
    Found[N] = IsSource(N) ||
               any_of(Nodes[N].Inputs, [&](Edge In) { return Found[In.Node]; });
    return static_cast<bool>(Found[N]);
  });
  return Found;
}

static bool isConstant(const Dataflow &Flow, const Dataflow::Node &N) {
  return N.Op && N.Op->NotRepeatable.empty() &&
         ptx::onlyComputes(N.Op->Class) &&
         N.Op->Special == ptx::SpecialKind::NotSpecial &&
         all_of(N.Inputs, [&](const Dataflow::Edge &Input) {
           return Flow.Nodes[Input.Node].IsConstant;
         });
}

static bool joinsFloat(const Dataflow &Flow, const Dataflow::Node &N) {
  return N.isPhi() && N.resultBits() > 1 &&
         any_of(N.Inputs, [&](Dataflow::Edge Input) {
           const Dataflow::Node &From = Flow.Nodes[Input.Node];
           return From.Op && From.Op->IsFloat &&
                  !From.is(ptx::OpClass::Convert);
         });
}

Dataflow DataflowAnalysis::run(Function &F, FunctionAnalysisManager &Analyses) {
  const LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
  Dataflow Flow;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    const unsigned Depth = Loops.getLoopDepth(Block);
    for (Instruction &I : *Block) {
      const ptx::Operation *Op = Flow.Decode(&I);
      if (!Op && !isa<PHINode>(I) &&
          !(I.isTerminator() && I.getNumSuccessors() > 1))
        continue;
      Flow.Index[&I] = Flow.Nodes.size();
      Flow.Nodes.push_back(
          {.I = &I,
           .Op = Op,
           .LoopDepth = Depth,
           .EndsLoop = I.isTerminator() && Depth &&
                       Loops.getLoopFor(Block)->isLoopExiting(Block)});
    }
  }
  for (const auto [Index, N] : enumerate(Flow.Nodes)) {
    for (const Use &Operand : N.I->operands()) {
      const std::optional<unsigned> From = Flow.producerOf(Operand);
      if (!From)
        continue;
      const ptx::Role Role =
          N.Op ? N.Op->Roles[Operand.getOperandNo()] : ptx::Role::Value;
      N.Inputs.push_back({*From, Role});
      Flow.Nodes[*From].Users.push_back({static_cast<unsigned>(Index), Role});
    }
    N.IsConstant = isConstant(Flow, N);
    N.JoinsFloat = joinsFloat(Flow, N);
  }
  Flow.HasLoop = !Loops.empty();
  estimateFrequencies(F, Loops, Flow);
  return Flow;
}

} // namespace sdc
