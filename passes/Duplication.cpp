//   x = ld [a]            x = ld [a]        x' = ld [a']
//   y = add x, 1          y = add x, 1      y' = add x', 1
//                         signature |= (y ^ y') | (b ^ b')
//   st [b], y             st [b], y
//   ret                   if (signature) handler();  ret
#include "passes/Duplication.h"

#include "passes/Branches.h"
#include "passes/Knob.h"
#include "passes/Memory.h"
#include "passes/Opaque.h"
#include "passes/Signature.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"

#include <set>

using namespace llvm;
using sdc::ptx::OpClass;
using sdc::ptx::Role;

namespace sdc {

static StringRef textOf(const CallInst &Call) {
  return cast<InlineAsm>(Call.getCalledOperand())->getAsmString();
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

static SmallVector<Type *> typesOf(ArrayRef<Value *> Values) {
  return to_vector(map_range(Values, [](Value *V) { return V->getType(); }));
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
             ArrayRef<Eligibility> Eligible, const std::vector<bool> &Selected,
             Handler &Runtime, const DuplicationOptions &Options)
      : Flow(Analyses.getResult<DataflowAnalysis>(F)),
        Accesses(Analyses.getResult<MemoryAnalysis>(F)),
        Loops(Analyses.getResult<LoopAnalysis>(F)),
        Dominators(Analyses.getResult<DominatorTreeAnalysis>(F)),
        Eligible(Eligible), Selected(Selected), Options(Options),
        Hidden(F, Runtime, Options.NaiveCopies),
        Checks(F, Runtime, Options.KernelName) {}

  void run() {
    defineUndefined();
    readSpecialRegisters();
    SmallVector<Signature::Test> Tests;
    for (const auto [Index, N] : enumerate(Flow.Nodes)) {
      if (auto *Phi = dyn_cast<PHINode>(N.I); Phi && Selected[Index])
        Twins[Phi] =
            PHINode::Create(Phi->getType(), Phi->getNumIncomingValues(),
                            Phi->getName() + "twin", Phi->getIterator());
      if (!N.Op)
        continue;
      if (Selected[Index])
        repeat(N, Eligible[Index].NeedsReconciling);
      checkOperands(N, Selected[Index], Eligible[Index].NeedsReconciling);
      checkStoredConstants(N);
 if (N.Op->named("exit") ||
          (N.is(OpClass::Call) && Options.CalleesMayExit))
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
    Checks.finish(Tests); replaceLiterals();
  }

private:
  /// Whether another thread, or the host, may see what N is given.
  static bool publishes(const Dataflow::Node &N, const Access &Touched) {
    if (N.has(ptx::WritesMemory))
      return !is_contained({ptx::Space::Local, ptx::Space::Param},
                           Touched.Space);
    return N.is(OpClass::Call) || N.is(OpClass::Exchange) ||
           N.is(OpClass::Tensor) || (N.is(OpClass::Barrier) && N.Op->Results);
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
      if (Selected[Index] && N.is(OpClass::SpecialRegister))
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

  /// The call's text with the words of Replaced read from a new first argument.
  static std::string throughRegister(const CallInst &Call,
                                     const ptx::Operation &Op,
                                     ptx::Tokens Replaced) {
    std::string Text;
    const char *Copied = textOf(Call).begin();
    for (const ptx::Token &Word : Op.Storage) {
      const auto Argument = Op.argumentOf(Word);
      if (!Argument && &Word != Replaced.data())
        continue;
      Text.append(Copied, Word.Text.begin());
      Text += "$" + utostr(Op.Results + (Argument ? *Argument + 1 : 0));
      Copied = (Argument ? Word : Replaced.back()).Text.end();
    }
    return Text.append(Copied, textOf(Call).end());
  }

  /// A machine instruction holds one constant. ptxas moves a second into a
  /// register that both twins would share, so the twin gets one of its own.
  void separateConstant(IRBuilderBase &B, CallInst &Call,
                        const ptx::Operation &Op, std::string &Text,
                        SmallVectorImpl<Value *> &Arguments) {
    if ((Op.Class != OpClass::MultiplyAdd && Op.Class != OpClass::Select) ||
        Op.Syntax.has(".wide") || !(Call.getType()->isIntegerTy(32) || (Op.IsFloat && Op.Bits == 64))) return;
    SmallVector<ptx::Tokens> Constants;
    for (const ptx::Tokens &Operand : drop_begin(Op.Syntax.Operands)) {
      if (Op.named("selp") && &Operand == &Op.Syntax.Operands.back())
        break;
      const auto Argument = Op.argumentOf(Operand.front());
      if (Argument ? isConstant(Call.getArgOperand(*Argument))
                   : Operand.back().Kind == ptx::TokenKind::Number &&
                         !Operand.back().Text.trim("0fFxX").empty())
        Constants.push_back(Operand);
    }
    if (Constants.size() < 2)
      return;
    const ptx::Tokens Last = Constants.back();
    if (const auto Argument = Op.argumentOf(Last.front())) {
      Arguments[*Argument] = Hidden.alignedCopy(B, Arguments[*Argument]);
      return;
    }
    Text = throughRegister(Call, Op, Last);
    Value *Plain = ptx::createAsm(
        B,
        (Op.IsFloat ? "mov.f" : "mov.b") + utostr(Call.getType()->getIntegerBitWidth()) + " $0, " + ptx::spell(Last) + ";", {Call.getType()}, {});
    Arguments.insert(Arguments.begin(), Hidden.alignedCopy(B, Plain));
  }

  /// A division starts from the divisor's reciprocal, which twins with the same
  /// divisor would share. A literal integer needs none.
  void separateDivisor(IRBuilderBase &B, const Dataflow::Node &N,
                       std::string &Text, SmallVectorImpl<Value *> &Arguments) {
    const ptx::Operation &Op = *N.Op;
    if (!Op.named("div") && !Op.named("rem"))
      return;
    auto &Call = cast<CallInst>(*N.I);
    const ptx::Tokens Divisor = Op.Syntax.Operands.back();
    if (const auto Argument = Op.argumentOf(Divisor.front())) {
      if (Arguments[*Argument] == Call.getArgOperand(*Argument) &&
          (Op.IsFloat || !Flow.constantOperand(N, 2)))
        Arguments[*Argument] = copyOf(Arguments[*Argument], Call);
    } else if (Op.IsFloat && knob("DIVLIT", 1)) {
      Text = throughRegister(Call, Op, Divisor);
      Arguments.insert(Arguments.begin(), Hidden.alignedCopy(B, ptx::createAsm(
        B, "mov.f" + Twine(Op.Bits) + " $0, " + ptx::spell(Divisor) + ";", {Call.getType()}, {})));
    }
  }

  /// ptxas moves a stored constant into a register, where nothing would check
  /// it. Made at run time, it can be compared with the constant.
  void checkStoredConstants(const Dataflow::Node &N) {
    auto &Call = cast<CallInst>(*N.I);
    const ptx::Operation &Op = *N.Op;
    if (!knob("CONST", 1) || !(Op.named("st") || Op.named("atom") || Op.named("red")) || Op.Memory == ptx::Space::Param ||
        none_of(Call.args(), [&](Value *V) { return Twins.contains(V); }))
      return;
    const unsigned Last = Op.Syntax.Operands.size() - 1;
    const ptx::Tokens Operand = Op.Syntax.Operands[Last];
    const auto Literal = Flow.constantOperand(N, Last);
    if (!Literal || *Literal == 0 || Operand.front().is("{") || Op.Bits > 64 || Op.Syntax.has(".L2::cache_hint") ||
        (N.is(OpClass::Atomic) && Op.Memory != ptx::Space::Global))
      return;
    IRBuilder<> B(&Call);
    const auto Argument = Op.argumentOf(Operand.front());
    Value *Constant = Argument ? Call.getArgOperand(*Argument) : ptx::createAsm(B, "mov." + Twine(Op.IsFloat ? "f" : "b") + Twine(std::max(Op.Bits, 16U)) + " $0, " + ptx::spell(Operand) + ";", {B.getIntNTy(std::max(Op.Bits, 16U))}, {});
    Value *Made = Hidden.madeAtRunTime(B, Constant);
    Checks.compare(B, Made, Constant, false);
    if (Argument) {
      Call.setArgOperand(*Argument, Made);
      return;
    }
    Literals.push_back({&N, Made});
  }

  void replaceLiterals() {
    for (const auto &[N, Made] : Literals) {
      auto &Call = cast<CallInst>(*N->I);
      SmallVector<Value *> Arguments{Made};
      append_range(Arguments, Call.args());
      IRBuilder<> B(&Call);
      SmallVector<Type *> Types;
      if (N->Op->Results) Types.push_back(Call.getType());
      CallInst *New = ptx::createAsm(B, throughRegister(Call, *N->Op, N->Op->Syntax.Operands.back()), Types, Arguments, N->Op->Syntax.Guard ? N->Op->Results : 0);
      New->copyMetadata(Call);
      Call.replaceAllUsesWith(New);
      Call.eraseFromParent();
    }
  }

  void repeat(const Dataflow::Node &N, bool Reconcile) {
    auto &Call = cast<CallInst>(*N.I);
    const ptx::Operation &Op = *N.Op;
    if (Op.Class == OpClass::SpecialRegister) {
      Twins[&Call] = SecondReads.lookup(specialRegisterOf(N));
      return;
    }
    SmallVector<Value *> Arguments;
    bool Distinct = false;
    for (const auto [Argument, Its] : zip(Call.args(), Op.Roles)) {
      Value *Twin = Its == Role::Handle ? nullptr : Twins.lookup(Argument);
      Arguments.push_back(Twin ? Twin : Argument.get());
      Distinct |= Twin && (Op.Class != OpClass::Load || Its == Role::Address);
    }

    IRBuilder<> B(Call.getParent(), pointAfter(Call));
    std::string Text = textOf(Call).str();
    if (!Distinct && Op.Class == OpClass::Load) {
      const ptx::Token &Base = (*Op.address())[1];
      if (const auto Argument = Op.argumentOf(Base)) {
        Arguments[*Argument] =
            Hidden.address(B, Arguments[*Argument], "", Op.Memory);
      } else {
        Text = throughRegister(Call, Op, Base);
        Arguments.insert(Arguments.begin(),
                         Hidden.address(B, nullptr, Base.Text, Op.Memory));
      }
    } else if (!Distinct) {
      const unsigned Carrier = *carrierOf(Flow, N);
      for (const auto [Argument, Its] : zip(Arguments, Op.Roles))
        if (Its != Role::Handle && producerOf(Argument) == Carrier)
          Argument = copyOf(Argument, Call);
    }

    separateConstant(B, Call, Op, Text, Arguments);
    separateDivisor(B, N, Text, Arguments);

    const SmallVector<Value *> Results = resultsOf(Call);
    CallInst *Second = ptx::createAsm(B, Text, typesOf(Results), Arguments,
                                      Op.Syntax.Guard ? Op.Results : 0);
    for (const auto [Result, Twin] :
         zip(Results, ptx::unpackResults(B, Second))) {
      Twin->setName(Result->getName() + "twin");
      Twins[Result] = Twin;
    }
    if (Reconcile)
      reconcile(B, Call, Op, Results);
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
    SmallVector<Value *> Arguments(Load.args().begin(), Load.args().end());
    if (Op.Syntax.Guard) {
      Differ = ptx::createAsm(B,
                              Op.Syntax.GuardNegated ? "and.pred $0, $1, !$2;"
                                                     : "and.pred $0, $1, $2;",
                              {B.getInt1Ty()}, {Differ, Arguments.front()});
      Arguments.pop_back_n(Op.Results);
    }
    std::string Text =
        "@$" + utostr(Op.Results + Arguments.size()) + " ld.volatile";
    for (const ptx::Token &Modifier : Op.Syntax.Modifiers)
      if (!Modifier.Text.starts_with(".c") &&
          !Modifier.Text.starts_with(".L") && !Modifier.is(".weak"))
        Text += Modifier.Text;
    Text += " " + ptx::spell(Op.Syntax.Operands[0]) + ", " +
            ptx::spell(*Op.address()) + ";";
    Arguments.push_back(Differ);
    append_range(Arguments, Results);
    CallInst *Third =
        ptx::createAsm(B, Text, typesOf(Results), Arguments, Op.Results);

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
    for (const auto [Argument, Its] :
         zip(cast<CallInst>(N.I)->args(), N.Op->Roles))
      // Reconciling would take a wrong address for a race.
      if (!Repeated || Its == Role::Handle || Reconcile)
        check(Argument, *N.I, Its == Role::Value && isDouble(N));
  }

  static bool isDouble(const Dataflow::Node &N) {
    return N.Op && N.Op->IsFloat && N.Op->Bits == 64;
  }

  /// Compares V with its twin, if it has one, no later than User.
  void check(Value *V, Instruction &User, bool UsedAsDouble) {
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
    SmallVector<BasicBlock *, 1> &Earlier = CheckedIn[V];
    for (const BasicBlock *Block : ArrayRef(Earlier).take_back(Remembered))
      if (Dominators.dominates(Block, User.getParent()))
        return;
    Earlier.push_back(Before->getParent());
    IRBuilder<> B(Before);
    Checks.compare(
        B, V, Twin,
        !Producer.is(OpClass::Load) &&
            (UsedAsDouble || isDouble(Producer) ||
             (Producer.isPhi() && any_of(Producer.Inputs, [&](auto In) {
                return isDouble(Flow.Nodes[In.Node]);
              }))));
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
  const std::vector<bool> &Selected;
  const DuplicationOptions &Options;
  Opaque Hidden;
  Signature Checks;
  DenseMap<Value *, Value *> Twins, Copies;
  /// From the result of a third read to the load that it settles.
  DenseMap<Value *, Value *> Reconciled;
  DenseMap<Value *, SmallVector<BasicBlock *, 1>> CheckedIn;
  StringMap<Value *> SecondReads; SmallVector<std::pair<const Dataflow::Node *, Value *>> Literals;
};

} // namespace

void duplicate(Function &F, FunctionAnalysisManager &Analyses,
               ArrayRef<Eligibility> Eligible,
               const std::vector<bool> &Selected, Handler &Runtime,
               const DuplicationOptions &Options) {
  Duplicator(F, Analyses, Eligible, Selected, Runtime, Options).run();
  Analyses.invalidate(F, PreservedAnalyses::none());
}

} // namespace sdc
