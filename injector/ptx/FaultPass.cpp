//   x = ld [a]        if (a is in no allocation) { record a crash; exit }
//                     x = ld [a]
//                     if (++count == victim) x = (x & keep) ^ flip
#include "injector/ptx/FaultPass.h"

#include "injector/ptx/Declarations.h"
#include "passes/analysis/Calls.h"
#include "passes/analysis/Dataflow.h"
#include "runtime/Mailbox.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/IteratedDominanceFrontier.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/xxhash.h"

#include <set>

using namespace llvm;
using namespace sdc::planting;
using sdc::ptx::OpClass;
using sdc::ptx::Space;

namespace sdc {
namespace {

/// Replaces Word, which points into the call's text.
void replaceText(CallInst &Call, StringRef Word, const std::string &With) {
  const auto *Old = cast<InlineAsm>(Call.getCalledOperand());
  Call.setCalledOperand(InlineAsm::get(
      Old->getFunctionType(),
      Old->getAsmString().str().replace(
          Word.begin() - Old->getAsmString().begin(), Word.size(), With),
      Old->getConstraintString(), true));
}

/// New code around one call, whose operands it may read.
class Patch {
public:
  Patch(CallInst &Call, const ptx::Operation &Op, unsigned Results)
      : Call(Call), Op(Op), Results(Results) {}

  std::string use(ptx::Tokens Words) {
    std::string Text;
    for (const ptx::Token &Word : Words) {
      const auto Argument = Op.argumentOf(Word);
      if (Argument)
        Arguments.push_back(Call.getArgOperand(*Argument));
      Text += Argument ? "$" + utostr(Results + Arguments.size() - 1)
                       : Word.Text.str();
    }
    return Text;
  }

  std::string open() {
    const ptx::Instruction &I = Op.Syntax;
    return planting::open(I.Guard ? (I.GuardNegated ? "!" : "") + use(*I.Guard)
                                  : "");
  }

  /// Loads %address from `[base+offset]`.
  std::string loadAddress(ptx::Tokens Operand) {
    const ptx::Tokens Inner = Operand.drop_front().drop_back();
    const auto Base = Op.argumentOf(Inner.front());
    const bool Narrow =
        Base && Call.getArgOperand(*Base)->getType()->isIntegerTy(32);
    std::string Text =
        (Narrow ? "cvt.u64.u32 %address, " : "mov.u64 %address, ") +
        use(Inner.front()) + "; ";
    if (Inner.size() > 1 && !Inner[1].is(","))
      Text += "add.s64 %address, %address, 0" + use(Inner.drop_front()) + "; ";
    return Text;
  }

  void insertBefore(Instruction &Point, const std::string &Text) {
    IRBuilder<> B(&Point);
    ptx::createAsm(B, Text + close(), {}, std::exchange(Arguments, {}));
  }

  SmallVector<Value *> Arguments;

private:
  CallInst &Call;
  const ptx::Operation &Op;
  unsigned Results;
};

class Planter {
public:
  Planter(const ptx::SourceLines &Lines, const ptx::Function &Parsed,
          Function &F, const DenseMap<const Function *, Reach> &Reaches,
          const FaultPassOptions &Options, PtxModule &Result)
      : F(F), Reaches(Reaches), Options(Options), Result(Result),
        First(Result.Sites.size()), Local(localArrayOf(Parsed)),
        Parameters(parametersOf(Parsed)) {
    append_range(Result.Sites, describeInstructions(Lines, Parsed));
  }

  /// Gives what cannot be guarded; empty if all can.
  std::string run() {
    SmallVector<CallInst *> Calls;
    for (Instruction &I : instructions(F))
      if (Decode(&I))
        Calls.push_back(cast<CallInst>(&I));
    for (const CallInst *Call : Calls)
      if (!canGuard(*Decode(Call)))
        return "cannot guard `" + Result.Sites[numberOf(*Call)].Text + "`";

    std::string Head =
        F.getFnAttribute(ptx::HeadAttribute).getValueAsString().str();
    Head += prologue(isKernel(F), any_of(Calls, [&](const CallInst *Call) {
                       return Decode(Call)->Class == OpClass::Barrier;
                     }));
    Head += redirectVariables(Calls);
    F.addFnAttr(ptx::HeadAttribute, Head);
    guardAlignment(Calls);
    for (CallInst *Call : Calls)
      plant(*Call, *Decode(Call));
    guardControlFlow();
    return "";
  }

private:
  unsigned numberOf(const Instruction &I) const {
    return First + ptx::siteOf(I)->Index;
  }

  /// In a replay these never run: they stop the thread, or are skipped.
  static bool isIntercepted(StringRef Callee) {
    return is_contained({"vprintf", "__assertfail", SDCOPT_HANDLER_SYMBOL},
                        Callee);
  }

  bool canGuard(const ptx::Operation &Op) const {
    const ptx::Instruction &I = Op.Syntax;
    if (Op.Class == OpClass::Call) {
      // A fault could take a recursion deeper than the device's stack.
      const Function *Callee =
          F.getParent()->getFunction(ptx::unescapeAsm(Op.Symbol));
      return (isIntercepted(Op.Symbol) &&
              !(I.Guard && Op.Symbol == "vprintf")) ||
             (Callee && !Reaches.at(Callee).Functions.contains(&F));
    }
    if (Op.Class == OpClass::Barrier)
      return !Op.is(ptx::Opcode::Mbarrier) && !Op.has(ptx::Modifier::Cluster) &&
             (Op.has(ptx::Modifier::Warp) || Op.has(ptx::Modifier::Red) ||
              Op.Roles.size() == (I.Guard != nullptr));
    if (Op.Row->is(ptx::Asynchronous) || Op.Class == OpClass::Unknown ||
        Op.is(ptx::Opcode::Alloca) || Op.has(ptx::Modifier::SharedCluster) ||
        Op.has(ptx::Modifier::L2CacheHint))
      return false;
    if (!Op.address())
      return true;
    return Op.address()->front().is("[") &&
           is_contained({"ld", "ldu", "st", "atom", "red", "tex", "tld4",
                         "ldmatrix", "stmatrix", "wmma"},
                        I.Name) &&
           !Op.has(ptx::Modifier::Async) && !Op.has(ptx::Modifier::Bulk) &&
           (!Op.is(ptx::Opcode::Wmma) || I.Operands.size() == 3);
  }

  /// Makes the code use the program's own variables, not its module's copies.
  std::string redirectVariables(ArrayRef<CallInst *> Calls) {
    std::set<size_t> Used;
    for (CallInst *Call : Calls) {
      const ptx::Operation &Op = *Decode(Call);
      const size_t Index = find(Result.Variables, ptx::unescapeAsm(Op.Symbol)) -
                           Result.Variables.begin();
      if (Index == Result.Variables.size())
        continue;
      Used.insert(Index);
      replaceText(
          *Call,
          find_if(Op.Storage,
                  [&](const ptx::Token &Word) { return Word.is(Op.Symbol); })
              ->Text,
          variableRegister(Index));
    }
    return join(map_range(Used, loadVariable), "");
  }

  /// A branch that decides whether an `.aligned` instruction runs must go the
  /// same way in all lanes. ptxas relies on it, and the device stalls
  /// otherwise.
  void guardAlignment(ArrayRef<CallInst *> Calls) {
    SmallPtrSet<BasicBlock *, 8> Aligned;
    for (CallInst *Call : Calls)
      if (isAligned(*Decode(Call)))
        Aligned.insert(Call->getParent());
    PostDominatorTree PostDominators(F);
    ReverseIDFCalculator Frontier(PostDominators);
    Frontier.setDefiningBlocks(Aligned);
    SmallVector<BasicBlock *> Deciding;
    Frontier.calculate(Deciding);
    for (BasicBlock *Block : Deciding)
      if (auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
          Branch && Branch->isConditional()) {
        IRBuilder<> B(Branch);
        ptx::createAsm(
            B,
            open("") +
                "vote.sync.uni.pred %bad, $0, -1; not.pred %bad, %bad; " +
                stopIfBad(&Events::Hung, First) + close(),
            {}, Branch->getCondition());
      }
  }

  static bool isAligned(const ptx::Operation &Op) {
    return Op.Class != OpClass::Barrier && Op.has(ptx::Modifier::Aligned);
  }

  /// Sets %length to the span of a matrix with the stride in the last operand.
  static std::string matrixSpan(Patch &P, const ptx::Operation &Op) {
    const ptx::Instruction &I = Op.Syntax;
    unsigned M = 0, N = 0, K = 0;
    for (StringRef Shape :
         map_range(I.Modifiers, std::mem_fn(&ptx::Token::Text)))
      if (Shape.consume_front(".m") && !Shape.consumeInteger(10, M) &&
          Shape.consume_front("n") && !Shape.consumeInteger(10, N))
        Shape.drop_front().getAsInteger(10, K);
    unsigned Lines = Op.has(ptx::Modifier::B) ? K : M,
             Length = Op.has(ptx::Modifier::A) ? K : N;
    if (Op.has(ptx::Modifier::Col))
      std::swap(Lines, Length);
    return "mov.u32 %fi_a, " + P.use(I.Operands.back()) +
           "; mul.wide.u32 %length, %fi_a, " + utostr(Op.Bits) +
           "; and.b64 %fi_x, %length, 127; setp.ne.u64 %bad, %fi_x, 0; "
           "mad.lo.u64 %length, %length, " +
           utostr(Lines - 1) + ", " + utostr(Length * Op.Bits) +
           "; shr.u64 %length, %length, 3; ";
  }

  std::string accessTest(Patch &P, const ptx::Operation &Op) const {
    const ptx::Tokens *Address = Op.address();
    // A fixed place among the parameters or constants is right as it stands.
    if (!Address ||
        ((Op.Memory == Space::Param || Op.Memory == Space::Constant) &&
         !Op.Symbol.empty()))
      return "";
    if (Op.Class == OpClass::Texture)
      return P.loadAddress(*Address) + testTexture();
    unsigned Bytes = Op.Bits / 8;
    for (StringRef Modifier :
         map_range(Op.Syntax.Modifiers, std::mem_fn(&ptx::Token::Text))) {
      unsigned Factor = 0;
      if (Modifier.ends_with("x2") ||
          (Modifier.consume_front(".v") && !Modifier.getAsInteger(10, Factor)))
        Bytes *= Factor ? Factor : 2;
    }
    if (Op.Syntax.Name.ends_with("matrix") || Op.is(ptx::Opcode::Wmma))
      Bytes = 16;
    std::string Text = P.loadAddress(*Address);
    Text += Op.is(ptx::Opcode::Wmma)
                ? matrixSpan(P, Op)
                : "mov.u64 %length, " + utostr(Bytes) + "; ";
    // An atomic on the stack faults the device.
    return Text + testAccess(Op.Memory, Bytes,
                             Op.Class == OpClass::Atomic ? Extent() : Local,
                             Op.Memory == Space::Param
                                 ? Parameters
                                 : Extent{"", Options.ConstantBytes});
  }

  void guardWait(CallInst &Call, const ptx::Operation &Op, Instruction &After) {
    const ptx::Instruction &I = Op.Syntax;
    const bool OfBlock =
        Op.Class == OpClass::Barrier && !Op.has(ptx::Modifier::Warp);

    // Lanes can meet at two exchanges of one kind, or two barriers of the
    // block.
    const unsigned Place = OfBlock ? 1 : xxh3_64bits(I.mnemonic()) | 2;
    Patch P(Call, Op, 0);
    std::string Test = P.open();
    // Groups of lanes with masks of their own may well wait in different
    // places.
    if (!OfBlock)
      Test += testLaneMask(P.use(I.Operands.back())) +
              stopIfBad(&Events::Crashed, numberOf(Call)) +
              "and.pred %runs, %runs, %fi_q; ";
    P.insertBefore(Call, Test + enterWait(Place) +
                             stopIfBad(&Events::Hung, numberOf(Call)));
    P.insertBefore(After, P.open() + leaveWait());
    // `bar` promises that the warp is together, which a fault can make untrue.
    if (OfBlock && Op.is(ptx::Opcode::Bar))
      replaceText(Call, I.Name, "barrier");
  }

  void plantFault(CallInst &Call, const ptx::Operation &Op,
                  Instruction &After) {
    SmallVector<Value *> Results(Op.Results, &Call);
    if (Op.Results > 1)
      for (User *Part : Call.users())
        Results[cast<ExtractValueInst>(Part)->getIndices().front()] = Part;
    const auto Types =
        to_vector(map_range(Results, std::mem_fn(&Value::getType)));
    const unsigned Words = Op.Results + count_if(Types, [](Type *T) {
                             return T->isIntegerTy(64);
                           });
    // A sum that has absorbed a product shares its site with the negations.
    std::vector<std::string> &Names = Result.Sites[numberOf(Call)].Destinations;
    Names.clear();

    Patch P(Call, Op, Op.Results);
    std::string Text =
        P.open() +
        countTarget(numberOf(Call), Options.Asked.Model == FaultModel::Warp);
    for (const auto [Index, ResultType] : enumerate(Types)) {
      const std::string Name = "$" + utostr(Index),
                        Label = "result " + utostr(Index);
      const unsigned Bits = ResultType->getIntegerBitWidth(),
                     Word = Names.size();
      if (Bits < 64) {
        Text += corrupt(Name, Bits, Word, Words);
        Names.push_back(Bits == 1 ? Label + "?" : Label);
        continue;
      }
      Text += "{ .reg .b32 %lo, %hi; mov.b64 {%lo, %hi}, " + Name + "; " +
              corrupt("%lo", 32, Word, Words) +
              corrupt("%hi", 32, Word + 1, Words) + "mov.b64 " + Name +
              ", {%lo, %hi}; } ";
      append_values(Names, Label + " low", Label + " high");
    }
    IRBuilder<> B(&After);
    append_range(P.Arguments, Results);
    CallInst *Faulty =
        ptx::createAsm(B, Text + close(), Types, P.Arguments, Op.Results);
    for (const auto [Old, New] : zip(Results, ptx::unpackResults(B, Faulty)))
      Old->replaceUsesWithIf(
          New, [&](const Use &U) { return U.getUser() != Faulty; });
  }

  void plantCall(CallInst &Call, const ptx::Operation &Op, Instruction &After) {
    Patch P(Call, Op, 0);
    if (!isIntercepted(Op.Symbol) && !Op.is(ptx::Opcode::Trap)) {
      P.insertBefore(Call, "{ " + saveCounts());
      return P.insertBefore(After, "{ " + loadCounts());
    }
    if (Op.Symbol == "vprintf")
      return replaceText(Call, Op.Syntax.Name, "@%fi_never call");
    P.insertBefore(Call, P.open() + "mov.pred %bad, 1; " +
                             stopIfBad(Op.Symbol == SDCOPT_HANDLER_SYMBOL
                                           ? &Events::Detected
                                           : &Events::Crashed,
                                       numberOf(Call)));
  }

  void plant(CallInst &Call, const ptx::Operation &Op) {
    Instruction *After = Call.getNextNode();
    while (isa<ExtractValueInst>(After))
      After = After->getNextNode();
    Result.HasAtomics |= Op.Class == OpClass::Atomic;
    if (Op.Class == OpClass::Call || Op.is(ptx::Opcode::Trap))
      return plantCall(Call, Op, *After);
    Patch P(Call, Op, 0);
    if (Op.is(ptx::Opcode::Exit))
      return P.insertBefore(Call, "{ " + reportCounts());
    if (Options.OnlyGuardsWrites && !Op.Row->is(ptx::WritesMemory))
      return;
    const std::string Opening = P.open();
    if (const std::string Test = accessTest(P, Op); !Test.empty())
      P.insertBefore(Call, Opening + Test +
                               stopIfBad(&Events::Crashed, numberOf(Call)));
    if (Options.OnlyGuardsWrites)
      return;
    if ((Op.Row->is(ptx::Collective) && !isAligned(Op)) ||
        (Op.Class == OpClass::Barrier && !Op.has(ptx::Modifier::Arrive)))
      guardWait(Call, Op, *After);
    if (Op.Results && isSampled(Options.Asked.Seed, ptx::siteOf(Call)->Line,
                                Options.Asked.Share))
      plantFault(Call, Op, *After);
  }

  void guardControlFlow() {
    SmallPtrSet<const BasicBlock *, 16> Earlier;
    for (BasicBlock &Block : F) {
      Earlier.insert(&Block);
      Instruction *End = Block.getTerminator();
      IRBuilder<> B(End);
      const auto Add = [&](const std::string &Text,
                           ArrayRef<Value *> Arguments = {}) {
        ptx::createAsm(B, open("") + Text + close(), {}, Arguments);
      };
      if (isa<ReturnInst>(End))
        Add(isKernel(F) ? reportCounts() : saveCounts());
      if (auto *Switch = dyn_cast<SwitchInst>(End))
        Add("setp.ge.u32 %bad, $0, " + utostr(Switch->getNumCases()) + "; " +
                stopIfBad(&Events::Crashed, First),
            Switch->getCondition());
      if (any_of(successors(&Block),
                 [&](const BasicBlock *To) { return Earlier.contains(To); }))
        Add(countRound() + stopIfBad(&Events::Hung, First));
    }
  }

  Function &F;
  const DenseMap<const Function *, Reach> &Reaches;
  const FaultPassOptions &Options;
  PtxModule &Result;
  /// The number of this function's first site.
  const unsigned First;
  const Extent Local, Parameters;
  ptx::Decoder Decode;
};

} // namespace

void plantFaults(const ptx::Module &Source, Module &Lifted,
                 const FaultPassOptions &Options, PtxModule &Result) {
  Result.Variables = variablesIn(Source, ".global");
  Result.Constants = variablesIn(Source, ".const");
  ptx::appendModuleText(
      Lifted, ptx::PrologueMetadata,
      (Twine(".visible .global .align 8 .b8 ") + PtxTableSymbol + "[" +
       Twine(sizeof(PtxTable) + 8 * Result.Variables.size()) + "];")
          .str());
  auto Reaches = analyseCalls(Lifted);
  noteEffects(Lifted, Reaches);
  const ptx::SourceLines Lines(Source);
  DenseMap<const Function *, std::string> Obstacles;
  for (const auto [F, Parsed] : zip(Lifted, Source.Functions))
    if (F.getName() != SDCOPT_HANDLER_SYMBOL)
      Obstacles[&F] = Planter(Lines, Parsed, F, Reaches, Options, Result).run();
  for (const Function &F : make_filter_range(Lifted, isKernel)) {
    std::string &Obstacle = Result.Kernels[F.getName().str()];
    for (const Function *Reached : Reaches[&F].Functions)
      if (Obstacle.empty())
        Obstacle = Obstacles.lookup(Reached);
  }
}

} // namespace sdc
