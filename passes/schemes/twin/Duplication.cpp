//   x = ld [a]            x = ld [a]        x' = ld [a']
//   y = add x, 1          y = add x, 1      y' = add x', 1
//                         signature |= (y ^ y') | (b ^ b')
//   st [b], y             st [b], y
//   ret                   if (signature) handler();  ret
#include "passes/schemes/twin/Duplication.h"

#include "passes/analysis/Calls.h"
#include "passes/analysis/Memory.h"
#include "passes/checks/OpaqueValues.h"
#include "passes/checks/Signature.h"
#include "passes/schemes/twin/Branches.h"
#include "passes/schemes/twin/Constants.h"
#include "passes/schemes/twin/PureCalls.h"
#include "passes/schemes/twin/Quotients.h"
#include "passes/schemes/twin/Stores.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

#include <set>

using namespace llvm;
using sdc::ptx::OpClass;
using sdc::ptx::Opcode;
using sdc::ptx::Role;

namespace sdc {

static constexpr StringLiteral TwinMetadata = "sdc.twin";

void requestTwin(Instruction &I) {
  I.setMetadata(TwinMetadata, MDNode::get(I.getContext(), {}));
}

/// The values that stand for a call's results, in order.
static SmallVector<Value *> resultsOf(CallInst &Call) {
  if (!Call.getType()->isStructTy())
    return {&Call};
  SmallVector<Value *> Results(Call.getType()->getStructNumElements());
  for (User *Part : Call.users())
    Results[cast<ExtractValueInst>(Part)->getIndices().front()] = Part;
  return Results;
}

/// The first place where all results of I are available.
static BasicBlock::iterator pointAfter(Instruction &I) {
  if (isa<PHINode>(I))
    return firstFreePoint(*I.getParent());
  BasicBlock::iterator Point = std::next(I.getIterator());
  while (isa<ExtractValueInst>(Point))
    ++Point;
  return Point;
}

namespace {

class Duplicator {
public:
  Duplicator(Function &F, FunctionAnalysisManager &Analyses,
             ArrayRef<Eligibility> Eligible, Handler &Runtime,
             const DuplicationOptions &Options)
      : Flow(Analyses.getResult<DataflowAnalysis>(F)),
        Accesses(Analyses.getResult<MemoryAnalysis>(F)),
        Loops(Analyses.getResult<LoopAnalysis>(F)),
        Dominators(Analyses.getResult<DominatorTreeAnalysis>(F)),
        Eligible(Eligible), Options(Options),
        Hidden(F, Runtime, Options.NaiveCopies),
        Checks(F, Runtime, Options.KernelName) {}

  void run() {
    defineUndefined();
    readSpecialRegisters();
    SmallVector<Signature::Test> Tests;
    for (const auto [Index, N] : enumerate(Flow.Nodes)) {
      if (auto *Phi = dyn_cast<PHINode>(N.I); Phi && getsTwin(Index))
        Twins[Phi] =
            PHINode::Create(Phi->getType(), Phi->getNumIncomingValues(),
                            Phi->getName() + "twin", Phi->getIterator());
      if (!N.Op)
        continue;
      if (const auto Call = repeatedCallAt(Flow, Index))
        repeatCall(N, *Call);
      else if (getsTwin(Index) &&
               !Twins.contains(resultsOf(cast<CallInst>(*N.I)).front()))
        repeat(N, Eligible[Index].NeedsReconciling);
      checkOperands(N, getsTwin(Index), Eligible[Index].NeedsReconciling);
      if (N.is(Opcode::Exit) ||
          (N.is(OpClass::Call) && mayExit(*N.I->getModule(), *N.Op)))
        Tests.push_back({N.I});
      else if (Options.CheckBeforeStores && publishes(N, Accesses[Index]))
        Tests.push_back({N.I, Options.SourceLines[ptx::siteOf(*N.I)->Index]});
    }
    // Phis wait for their later inputs. Branches come last: they add blocks.
    for (const Dataflow::Node &N : Flow.Nodes) {
      if (auto *Phi = dyn_cast<PHINode>(N.I))
        completePhi(*Phi);
      if (auto *Switch = dyn_cast<SwitchInst>(N.I))
        check(Switch->getCondition(), *Switch, false);
    }
    checkBranches(Flow, Loops, Twins, Options.CheckBeforeStores, Checks);
    Checks.finish(Tests);
    Stores.finish();
  }

private:
  bool getsTwin(unsigned Index) const {
    return Flow.Nodes[Index].I->hasMetadata(TwinMetadata) &&
           Eligible[Index].Obstacle.empty();
  }

  /// Whether another thread, or the host, may see what N is given.
  static bool publishes(const Dataflow::Node &N, const Access &Touched) {
    if (N.has(ptx::WritesMemory))
      return !is_contained({ptx::Space::Local, ptx::Space::Param},
                           Touched.Space);
    // A branch between two `wgmma` would make the second wait for the first.
    return N.is(OpClass::Call) || N.is(OpClass::Exchange) ||
           (N.is(OpClass::Tensor) && !N.has(ptx::Asynchronous)) ||
           (N.is(OpClass::Barrier) && N.Op->Results);
  }

  /// A register read before it is written must be the same in both twins.
  void defineUndefined() {
    for (const Dataflow::Node &N : Flow.Nodes)
      for (Use &Operand : N.I->operands())
        if (isa<UndefValue>(Operand))
          Operand = Constant::getNullValue(Operand->getType());
  }

  static std::string specialRegisterOf(const Dataflow::Node &N) {
    return ptx::spell(N.Op->Syntax.Operands.back());
  }

  void readSpecialRegisters() {
    std::set<std::string> Wanted;
    for (const auto [Index, N] : enumerate(Flow.Nodes))
      if (getsTwin(Index) && N.is(OpClass::SpecialRegister))
        Wanted.insert(specialRegisterOf(N));
    SecondReads = Hidden.readAgain(to_vector(Wanted));
  }

  bool isConstant(const Value *V) const {
    const auto Producer = Flow.producerOf(V);
    return Producer && Flow.Nodes[*Producer].IsConstant;
  }

  /// A stand-in for the twin that V lacks. It is never checked against V.
  Value *copyOf(Value *V, Instruction &User) {
    auto *Definition = dyn_cast<Instruction>(V);
    if (!Definition || isConstant(V)) {
      IRBuilder<> B(&User);
      return Hidden.alignedCopy(B, V);
    }
    Value *&Copy = Copies[V];
    if (!Copy) {
      IRBuilder<> B(Definition->getParent(), pointAfter(*Definition));
      Copy = Hidden.copy(B, V);
    }
    return Copy;
  }

  /// The same address for the twin of Load, made once for all loads through it.
  Value *secondAddress(Value *Base, const Dataflow::Node &Load) {
    auto *Definition = dyn_cast<Instruction>(Base);
    if (!Definition || isConstant(Base)) {
      IRBuilder<> B(Load.I);
      return Hidden.address(B, Base, "", Load.Op->Memory);
    }
    Value *&Second = SecondAddresses[Base];
    if (!Second) {
      IRBuilder<> B(Definition->getParent(), pointAfter(*Definition));
      Second = Hidden.address(B, Base, "", Load.Op->Memory);
    }
    return Second;
  }

  /// A division starts from the divisor's reciprocal, which twins with
  /// the same divisor would share. ConstantGuard deals with literals.
  void separateDivisor(const Dataflow::Node &N, ptx::InstructionBuilder &Twin) {
    if ((!N.is(Opcode::Div) && !N.is(Opcode::Rem)) ||
        Flow.constantOperand(N, 2))
      return;
    const auto Divisor = N.Op->argumentOf(N.Op->Syntax.Operands.back().front());
    if (Divisor && Twin.Arguments[*Divisor] == N.I->getOperand(*Divisor) &&
        !(N.Op->IsFloat && isConstant(Twin.Arguments[*Divisor])))
      Twin.Arguments[*Divisor] = copyOf(Twin.Arguments[*Divisor], *N.I);
  }

  void repeat(const Dataflow::Node &N, bool Reconcile) {
    auto &Call = cast<CallInst>(*N.I);
    const ptx::Operation &Op = *N.Op;
    if (Op.Class == OpClass::SpecialRegister) {
      Twins[&Call] = SecondReads.lookup(specialRegisterOf(N));
      return;
    }
    ptx::InstructionBuilder Second = N.copy();
    bool Distinct = false;
    for (const auto [Argument, Played] : zip(Second.Arguments, Op.Roles))
      if (Value *Twin =
              Played == Role::Handle ? nullptr : Twins.lookup(Argument)) {
        Argument = Twin;
        Distinct |= Op.Class != OpClass::Load || Played == Role::Address;
      }

    IRBuilder<> B(Call.getParent(), pointAfter(Call));
    if (verifyingSlots(N)) {
      Constants.separate(B, N, Second, false);
      Twins[&Call] = verifyQuotient(B, N, Second, Hidden, Checks);
      return;
    }
    if (scalesIndex(Flow, N) && !Options.NaiveCopies) {
      Second.setOperand(2, {Hidden.inEachLane(Second.operand(2).Literal)});
    } else if (!Distinct && Op.Class == OpClass::Load) {
      const ptx::Token &Base = (*Op.address())[1];
      if (const auto Argument = Op.argumentOf(Base))
        Second.Arguments[*Argument] =
            secondAddress(Second.Arguments[*Argument], N);
      else
        Second.replaceSymbol(
            Base.Text, {Hidden.address(B, nullptr, Base.Text, Op.Memory)});
    } else if (!Distinct) {
      const unsigned Carrier = *carrierOf(Flow, N);
      for (const auto [Argument, Played] : zip(Second.Arguments, Op.Roles))
        if (Played != Role::Handle && producerOf(Argument) == Carrier)
          Argument = copyOf(Argument, Call);
    }
    separateDivisor(N, Second);
    Constants.separate(B, N, Second, Options.Thorough);

    const SmallVector<Value *> Results = resultsOf(Call);
    for (const auto [Result, Twin] :
         zip(Results, ptx::unpackResults(B, Second.create(B)))) {
      Twin->setName(Result->getName() + "twin");
      Twins[Result] = Twin;
    }
    if (Reconcile)
      reconcile(B, Call, Op, Results);
  }

  /// Makes the call beforehand, with copies of its arguments.
  void repeatCall(const Dataflow::Node &Call, const CallSequence &Sequence) {
    std::vector<ptx::InstructionBuilder> Passing;
    for (const unsigned Index : Sequence.Arguments) {
      Instruction &Store = *Flow.Nodes[Index].I;
      for (Value *&Argument :
           Passing.emplace_back(Flow.Nodes[Index].copy()).Arguments)
        Argument = copyOf(Argument, Store);
    }
    IRBuilder<> B(Call.I);
    for (const ptx::InstructionBuilder &Store : Passing)
      Store.create(B);
    Call.copy().create(B);
    for (const unsigned Index : Sequence.Results) {
      const Dataflow::Node &Fetch = Flow.Nodes[Index];
      for (const auto [Result, Twin] :
           zip(resultsOf(cast<CallInst>(*Fetch.I)),
               ptx::unpackResults(B, Fetch.copy().create(B))))
        Twins[Result] = Twin;
    }
    for (const unsigned Index : Sequence.Arguments)
      Flow.Nodes[Index].I->moveBefore(Call.I->getIterator());
  }

  std::optional<unsigned> producerOf(Value *V) const {
    Value *Load = Reconciled.lookup(V);
    return Flow.producerOf(Load ? Load : V);
  }

  /// Two reads that differ may have raced, or one may be corrupt. Either way a
  /// third read is right, and both twins go on with it.
  void reconcile(IRBuilderBase &B, CallInst &Load, const ptx::Operation &Op,
                 ArrayRef<Value *> Results) {
    Value *Differ = nullptr;
    for (Value *Result : Results) {
      const std::string Type = utostr(Result->getType()->getIntegerBitWidth());
      Differ =
          Differ
              ? ptx::createAsm(B, "setp.ne.or.b" + Type + " $0, $1, $2, $3;",
                               {B.getInt1Ty()}, {Result, Twins[Result], Differ})
              : ptx::createAsm(B, "setp.ne.b" + Type + " $0, $1, $2;",
                               {B.getInt1Ty()}, {Result, Twins[Result]});
    }
    if (Op.Syntax.Guard)
      Differ = ptx::createAsm(B,
                              Op.Syntax.GuardNegated ? "and.pred $0, $1, !$2;"
                                                     : "and.pred $0, $1, $2;",
                              {B.getInt1Ty()}, {Differ, Load.getArgOperand(0)});
    CallInst *Third = ptx::InstructionBuilder(Load, Op)
                          .dropCacheHints()
                          .prepend(ptx::Modifier::Volatile)
                          .keepOperands(2)
                          .setGuard(Differ, Results)
                          .create(B);

    for (const auto [Result, Agreed] :
         zip(Results, ptx::unpackResults(B, Third))) {
      Result->replaceUsesWithIf(Agreed, [&](const Use &U) {
        return Flow.Index.contains(U.getUser());
      });
      const std::string Type = utostr(Result->getType()->getIntegerBitWidth());
      Value *Twin = ptx::createAsm(
          B, "selp.b" + Type + " $0, $1, $2, $3;", {Result->getType()},
          {Hidden.alignedCopy(B, Agreed), Twins[Result], Differ});
      Twins[Agreed] = Twin;
      Reconciled[Agreed] = &Load;
    }
  }

  void checkOperands(const Dataflow::Node &N, bool Repeated, bool Reconcile) {
    const bool IsPacked = storesNarrowVector(N),
               IsClose = Options.Thorough && N.is(Opcode::St) &&
                         N.Op->Memory != ptx::Space::Param;
    for (const auto [Argument, Played] : zip(N.call().args(), N.Op->Roles)) {
      const bool IsValue = Played == Role::Value;
      if (!Twins.contains(Argument) || (IsValue && IsPacked))
        continue;
      if (IsClose && IsValue && mayDifferAsNan(Argument, isDouble(N)))
        mend(Argument, *N.I);
      // Reconciling would take a wrong address for a race.
      else if (!Repeated || Played == Role::Handle || Reconcile)
        check(Argument, *N.I, IsValue && isDouble(N),
              Played == Role::Address && Options.NarrowAddresses);
      if (IsClose && Played == Role::Address)
        checkIfStale(Argument, *N.I);
    }
    const auto Base = N.addressInput();
    Stores.check(N, Options.Thorough || (Base && getsTwin(*Base)));
  }

  /// Between a load and a late store to the same place, ptxas may spill the
  /// address or compute it afresh.
  void checkIfStale(Value *Address, Instruction &Store) {
    constexpr unsigned Late = 40;
    const unsigned Here = *Flow.producerOf(&Store);
    unsigned &Last = LastChecked.try_emplace(Address, Here).first->second;
    if (Here - Last < Late || !Address->getType()->isIntegerTy(64))
      return;
    Last = Here;
    IRBuilder<> B(&Store);
    Checks.compareLowerWords(B, Address, Twins.lookup(Address));
  }

  static bool isDouble(const Dataflow::Node &N) {
    return N.Op && N.Op->IsFloat && N.Op->Bits == 64;
  }

  bool mayDifferAsNan(Value *V, bool UsedAsDouble) const {
    const Dataflow::Node &Producer = Flow.Nodes[*producerOf(V)];
    return V->getType()->isIntegerTy(64) && !Producer.is(OpClass::Load) &&
           (UsedAsDouble || isDouble(Producer) ||
            (Producer.isPhi() && any_of(Producer.Inputs, [&](auto In) {
               return isDouble(Flow.Nodes[In.Node]);
             })));
  }

  void mend(Use &Stored, Instruction &Store) {
    IRBuilder<> B(&Store);
    Stored = Checks.compareAndMend(B, Stored, Twins.lookup(Stored));
  }

  /// Compares V with its twin, if it has one, no later than User.
  void check(Value *V, Instruction &User, bool UsedAsDouble,
             bool Narrow = false) {
    Value *Twin = Twins.lookup(V);
    if (!Twin)
      return;
    BasicBlock *Home = cast<Instruction>(V)->getParent();
    const Dataflow::Node &Producer = Flow.Nodes[*producerOf(V)];
    // Checking a computed address early frees its twin's registers. Values that
    // ptxas can fetch again must be checked where they are used.
    const auto Reader = Flow.producerOf(&User);
    const bool Early =
        Loops.getLoopDepth(Home) < Loops.getLoopDepth(User.getParent()) ||
        (Reader && Producer.is(OpClass::Add) && Producer.resultBits() == 64 &&
         Home != User.getParent() &&
         Loops.getLoopFor(Home) == Loops.getLoopFor(User.getParent()) &&
         Producer.Executions <= 4 * Flow.Nodes[*Reader].Executions);
    Instruction *Before = Early ? Home->getTerminator() : &User;
    // Looking back only so far keeps the pass linear.
    constexpr size_t Remembered = 8;
    SmallVector<BasicBlock *, 1> &Earlier = CheckedIn[{V, Narrow}];
    for (const BasicBlock *Block : ArrayRef(Earlier).take_back(Remembered))
      if (Dominators.dominates(Block, User.getParent()))
        return;
    Earlier.push_back(Before->getParent());
    if (Reader && !Early)
      LastChecked[V] = *Reader;
    IRBuilder<> B(Before);
    if (Narrow && V->getType()->isIntegerTy(64))
      return Checks.compareLowerWords(B, V, Twin);
    Checks.compare(B, V, Twin, mayDifferAsNan(V, UsedAsDouble));
  }

  void completePhi(PHINode &Phi) {
    auto *Twin = cast_or_null<PHINode>(Twins.lookup(&Phi));
    for (const auto [Incoming, From] :
         zip(Phi.incoming_values(), Phi.blocks())) {
      Instruction &End = *From->getTerminator();
      if (!Twin)
        check(Incoming, End, false);
      else if (Twin->getBasicBlockIndex(From) >= 0)
        Twin->addIncoming(Twin->getIncomingValueForBlock(From), From);
      else if (Value *Second = Twins.lookup(Incoming))
        Twin->addIncoming(Second, From);
      else
        Twin->addIncoming(copyOf(Incoming, End), From);
    }
  }

  const Dataflow &Flow;
  ArrayRef<Access> Accesses;
  const LoopInfo &Loops;
  const DominatorTree &Dominators;
  ArrayRef<Eligibility> Eligible;
  const DuplicationOptions &Options;
  OpaqueValues Hidden;
  Signature Checks;
  ConstantGuard Constants{Flow, Hidden};
  TwinMap Twins;
  StoreGuard Stores{Flow, Twins, Hidden, Checks};
  DenseMap<Value *, Value *> Copies, SecondAddresses;
  /// The node at which a value was last compared.
  DenseMap<Value *, unsigned> LastChecked;
  /// From the result of a third read to the load that it settles.
  DenseMap<Value *, Value *> Reconciled;
  /// By the value, and whether only its lower word was compared.
  DenseMap<std::pair<Value *, unsigned>, SmallVector<BasicBlock *, 1>>
      CheckedIn;
  StringMap<Value *> SecondReads;
};

} // namespace

void duplicate(Function &F, FunctionAnalysisManager &Analyses,
               ArrayRef<Eligibility> Eligible, Handler &Runtime,
               const DuplicationOptions &Options) {
  Duplicator(F, Analyses, Eligible, Runtime, Options).run();
  Analyses.invalidate(F, PreservedAnalyses::none());
}

} // namespace sdc
