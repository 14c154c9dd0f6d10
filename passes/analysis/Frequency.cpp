#include "passes/analysis/Frequency.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"

#include <cmath>

using namespace llvm;
using sdc::ptx::OpClass;
using sdc::ptx::Opcode;

namespace sdc {

static constexpr double UsualRounds = 12, UsualBlock = 256, Rarest = 1.0 / 256,
                        Commonest = 4096;

static StringRef metadataName(Measure What) {
  static constexpr StringRef Names[] = {"sdc.executions", "sdc.magnitude",
                                        "sdc.true_share"};
  return Names[static_cast<size_t>(What)];
}

void setMeasured(Instruction &I, Measure What, double Value) {
  LLVMContext &Context = I.getContext();
  I.setMetadata(metadataName(What),
                MDNode::get(Context, ConstantAsMetadata::get(ConstantFP::get(
                                         Type::getDoubleTy(Context), Value))));
}

std::optional<double> measured(const Instruction &I, Measure What) {
  const MDNode *Node = I.getMetadata(metadataName(What));
  if (!Node)
    return std::nullopt;
  return mdconst::extract<ConstantFP>(Node->getOperand(0))
      ->getValueAPF()
      .convertToDouble();
}

namespace {

using Node = Dataflow::Node;

class Guesser {
public:
  explicit Guesser(const Dataflow &Flow) : Flow(Flow) {}

  std::optional<double> rounds(const Loop &L) const {
    SmallVector<BasicBlock *> Exiting;
    L.getExitingBlocks(Exiting);
    double Rounds = Commonest;
    bool Known = false;
    for (const BasicBlock *Block : Exiting)
      if (const Node *Test = conditionOf(*Block))
        if (const auto Counted = countedRounds(L, *Test)) {
          Rounds = std::min(Rounds, *Counted);
          Known = true;
        }
    return Known ? std::optional(std::max(Rounds, 1.0)) : std::nullopt;
  }

  /// The chance that a two-way branch takes its first successor.
  double firstChance(const BasicBlock &Block) const {
    const Node *Test = conditionOf(Block);
    if (const auto Chance = Test ? chanceOf(*Test) : std::nullopt)
      return *Chance;
    // Most tests guard work against bounds that nearly all threads are within.
    const auto Skips = [&](unsigned Successor) -> int {
      const BasicBlock *To = Block.getTerminator()->getSuccessor(Successor);
      if (To->size() == 1 && To->getSingleSuccessor())
        To = To->getSingleSuccessor();
      return !To->getSinglePredecessor();
    };
    return 0.5 + 0.44 * (Skips(1) - Skips(0));
  }

  /// That a predicate holds which no branch tests.
  double chanceAlone(const Node &N) const {
    return N.is(Opcode::Setp) ? chanceOf(N).value_or(0.5) : 0.5;
  }

private:
  const Node *producer(const Value *V) const {
    const auto Index = Flow.producerOf(V);
    const Node *N = Index ? &Flow.Nodes[*Index] : nullptr;
    for (int Hops = 0;
         Hops < 4 && N && N->is(OpClass::Move) && N->Inputs.size() == 1; ++Hops)
      N = &Flow.Nodes[N->Inputs.front().Node];
    return N;
  }

  const Node *conditionOf(const BasicBlock &Block) const {
    const auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
    const Node *N = Branch && Branch->isConditional()
                        ? producer(Branch->getCondition())
                        : nullptr;
    return N && N->Op && N->Op->is(Opcode::Setp) ? N : nullptr;
  }

  static std::optional<double> literalOf(const Node *N) {
    return N && N->Op ? ptx::literalValue(N->Op->Syntax.Operands.back())
                      : std::nullopt;
  }

  /// nvcc's loop for the rounds that unrolling leaves over counts to `n & 3`.
  std::optional<double> leftOverRounds(const Node *N) const {
    if (N && N->Op && N->Op->is(Opcode::Neg) && !N->Inputs.empty())
      N = producer(Flow.Nodes[N->Inputs.front().Node].I);
    const auto Mask = literalOf(N);
    if (Mask && N->Op->is(Opcode::And) && *Mask < 16)
      return 2;
    return std::nullopt;
  }

  /// For `i = start; do i += step; while (i != end)`, and its like.
  std::optional<double> countedRounds(const Loop &L, const Node &Test) const {
    for (const Dataflow::Edge &Input : Test.Inputs) {
      const Node *Step = producer(Flow.Nodes[Input.Node].I);
      if (const auto Rounds = leftOverRounds(Step))
        return Rounds;
      if (!Step->Op || Step->Inputs.size() != 1)
        continue;
      const Node *Counter = producer(Flow.Nodes[Step->Inputs.front().Node].I);
      if (!Counter->isPhi() || Counter->I->getParent() != L.getHeader())
        continue;
      for (const Dataflow::Edge &Incoming : Counter->Inputs) {
        const Node *Start = producer(Flow.Nodes[Incoming.Node].I);
        if (const auto Rounds = leftOverRounds(Start))
          return Rounds;
        const auto From = literalOf(Start), By = literalOf(Step),
                   To = literalOf(&Test);
        if (Start->IsConstant && Step->Op->is(Opcode::Add) && From && By &&
            To && *By != 0)
          return std::abs((*To - *From) / *By);
      }
    }
    return std::nullopt;
  }

  /// That a comparison holds, where its form says something.
  std::optional<double> chanceOf(const Node &Test) const {
    const ptx::Operation &Op = *Test.Op;
    const auto Bound = literalOf(&Test);
    if (Op.Syntax.Operands.size() != 3)
      return std::nullopt;
    using enum ptx::Relation;
    const auto Rarely = [&](ArrayRef<ptx::Relation> Unlikely, double Chance) {
      return is_contained(Unlikely, Op.Tests) ? Chance : 1 - Chance;
    };
    // Mathematical functions branch off for infinities and extreme arguments.
    // The upper word of a double, read as a float, is extreme from about 3.
    const double Size = Bound.value_or(0);
    if (Op.IsFloat && (Size < -3 || (Size > 0 && Size < 0x1p-15)))
      return Rarely({Equal, Less, AtMost}, 0.01);
    if (Op.IsFloat &&
        (Size > 3 ||
         is_contained({Equal, Unequal, EitherNan, BothNumbers}, Op.Tests)))
      return Rarely({Equal, EitherNan, Greater, AtLeast}, 0.01);
    const auto Otherwise = Test.testsEquality()
                               ? std::optional(Rarely({Equal}, 0.15))
                               : std::nullopt;
    if (Op.IsFloat || !Bound || Test.Inputs.size() != 1)
      return Otherwise;
    // They also test the bits of a float as an integer.
    if (*Bound > 0x1p29)
      return Rarely({Equal, Greater, AtLeast}, 0.01);
    const Node *Tested = producer(Flow.Nodes[Test.Inputs[0].Node].I);
    if (*Bound >= 0xfffff && Tested->Op && Tested->Op->IsFloat)
      return Rarely({Equal, Less, AtMost}, 0.01);
    if (const auto Mask = literalOf(Tested);
        Mask && Tested->is(Opcode::And) && Test.testsEquality())
      return Rarely({Equal}, *Mask < 15 ? 0.5 : 1.0 / 16);
    // Counts and indices are seldom negative.
    if (Op.has(ptx::Modifier::S32) && std::abs(*Bound) <= 1 &&
        !Test.testsEquality())
      return Rarely({Less, AtMost}, 0.05);
    if (!isThreadNumber(*Tested))
      return Otherwise;
    // One thread in many does the work that `tid == 0` guards.
    if (is_contained({Equal, Unequal}, Op.Tests))
      return Rarely({Equal}, 1.0 / 16);
    const double Range =
        Tested->is(Opcode::And) ? *literalOf(Tested) + 1 : UsualBlock;
    return Rarely({Less, AtMost},
                  std::clamp((*Bound + 1) / Range, 1.0 / 16, 0.9));
  }

  bool isThreadNumber(const Node &N) const {
    const Node *At = producer(N.I);
    if (At->Op && At->Op->is(Opcode::And) && literalOf(At) > 3 &&
        !At->Inputs.empty())
      At = producer(Flow.Nodes[At->Inputs.front().Node].I);
    return At->Op && At->Op->Special == ptx::SpecialKind::PerThread;
  }

  const Dataflow &Flow;
};

} // namespace

/// The node of the branch that ends Block, if it has two ways.
static Node *forkOf(const BasicBlock &Block, Dataflow &Flow) {
  const auto Index = Flow.producerOf(Block.getTerminator());
  return Index && succ_size(&Block) == 2 ? &Flow.Nodes[*Index] : nullptr;
}

static void guess(const Function &F, const LoopInfo &Loops, Dataflow &Flow) {
  const Guesser Guess(Flow);
  DenseMap<const BasicBlock *, double> Arriving{{&F.getEntryBlock(), 1}};
  // The share of a loop's entries that leaves by each of its exits.
  DenseMap<const Loop *, double> Leaving;
  for (const BasicBlock *Block :
       ReversePostOrderTraversal<const Function *>(&F)) {
    const Loop *L = Loops.getLoopFor(Block);
    double Runs = Arriving.lookup(Block);
    if (L && L->getHeader() == Block) {
      SmallVector<BasicBlock *> Exits;
      L->getExitBlocks(Exits);
      Leaving[L] = Runs / std::max<size_t>(Exits.size(), 1);
      const std::optional<double> Rounds = Guess.rounds(*L);
      Runs = std::min(Runs * Rounds.value_or(UsualRounds), Commonest);
      const Loop *Around = L->getParentLoop();
      const BasicBlock *Header =
          !Rounds ? Block
                  : Flow.Guessed.lookup(Around ? Around->getHeader() : nullptr);
      Flow.Guessed[Block] = Header;
    } else if (L) {
      const BasicBlock *Header = Flow.Guessed.lookup(L->getHeader());
      Flow.Guessed[Block] = Header;
    }
    Flow.Runs[Block] = std::max(Runs, Rarest);
    const auto Stays = [&](const BasicBlock *To) {
      return !L || L->contains(To);
    };
    const unsigned Ways = count_if(successors(Block), Stays);
    const bool Forks = Ways == 2 && succ_size(Block) == 2;
    const double First = Forks ? Guess.firstChance(*Block) : 0;
    for (const auto [Index, To] : enumerate(successors(Block))) {
      const Loop *Left = L;
      while (Left && Left->getParentLoop() &&
             !Left->getParentLoop()->contains(To))
        Left = Left->getParentLoop();
      const double Going = !Stays(To) ? Leaving.lookup(Left)
                           : Forks    ? Runs * (Index ? 1 - First : First)
                                      : Runs / Ways;
      Arriving[To] += Going;
      if (Node *Fork = forkOf(*Block, Flow); Fork && (Forks || !Stays(To))) {
        const double Share = std::min(Going / std::max(Runs, 1e-9), 1.0);
        Fork->Holds = Index ? 1 - Share : Share;
      }
    }
  }
}

/// False if the function has no profile.
static bool follow(const Function &F, Dataflow &Flow) {
  double Entries = 0;
  for (const BasicBlock *Block :
       ReversePostOrderTraversal<const Function *>(&F)) {
    const auto Count = measured(*Block->getTerminator(), Measure::Executions);
    if (Entries == 0)
      Entries = Count.value_or(0);
    // A block that writes no register was not counted.
    double Runs = Entries == 0 ? 1 : Count.value_or(0) / Entries;
    for (const BasicBlock *From : predecessors(Block))
      if (!Count && Entries != 0)
        Runs += Flow.Runs.lookup(From) * Flow.chanceOfEdge(*From, *Block);
    Flow.Runs[Block] = std::max(Runs, Rarest / 16);
    if (Node *Fork = forkOf(*Block, Flow); Fork && !Fork->Inputs.empty())
      Fork->Holds =
          measured(*Flow.Nodes[Fork->Inputs.front().Node].I, Measure::TrueShare)
              .value_or(0.5);
  }
  return Entries != 0;
}

/// What the first user of the predicate at Index implies about it.
static std::optional<double> impliedChance(const Dataflow &Flow,
                                           unsigned Index) {
  for (const Dataflow::Edge &Use : Flow.Nodes[Index].Users) {
    const Node &User = Flow.Nodes[Use.Node];
    if (User.isBranch())
      return User.Holds;
    // An infinity or a NaN is the answer for a special case.
    for (const unsigned Operand : {1, 2})
      if (User.is(Opcode::Selp) &&
          !std::isfinite(Flow.constantOperand(User, Operand).value_or(0)))
        return Operand == 1 ? 0.01 : 0.99;
    if (User.is(Opcode::Not))
      return 1 - User.Holds;
    if (User.is(Opcode::And) && Use.Role == ptx::Role::Value)
      return std::sqrt(User.Holds);
    if (User.is(Opcode::Or) && Use.Role == ptx::Role::Value)
      return 1 - std::sqrt(1 - User.Holds);
  }
  return std::nullopt;
}

void estimateFrequencies(const Function &F, const LoopInfo &Loops,
                         Dataflow &Flow) {
  if (!follow(F, Flow))
    guess(F, Loops, Flow);
  for (unsigned Index = Flow.Nodes.size(); Index--;) {
    Node &N = Flow.Nodes[Index];
    N.Executions = Flow.Runs.lookup(N.I->getParent());
    if (N.isBranch())
      for (const BasicBlock *To : successors(N.I))
        N.RarestWay =
            std::min(N.RarestWay, Flow.Runs.lookup(To) / N.Executions);
    else if (N.resultBits() == 1)
      N.Holds = measured(*N.I, Measure::TrueShare)
                    .value_or(impliedChance(Flow, Index)
                                  .value_or(Guesser(Flow).chanceAlone(N)));
  }
}

} // namespace sdc
