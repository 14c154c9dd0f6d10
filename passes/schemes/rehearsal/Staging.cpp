#include "passes/schemes/rehearsal/Staging.h"

#include "passes/Session.h"
#include "passes/checks/OpaqueValues.h"
#include "passes/checks/Signature.h"
#include "passes/schemes/rehearsal/Clearing.h"
#include "passes/schemes/rehearsal/CueText.h"
#include "passes/schemes/rehearsal/Folding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using sdc::ptx::createAsm;

namespace sdc {

/// Opens a scope in which %at numbers the block, Shift included, and %mine is
/// its Score. It is worked out anew at each exit, to hold no register
/// meanwhile.
static constexpr StringLiteral FindingScore =
    "{ .reg .b32 %at, %n, %x, %shift, %seat; .reg .b64 %mine; "
    "mov.u32 %at, %ctaid.z; ld.param.b32 %n, [cue.PartY]; "
    "mov.u32 %x, %ctaid.y; mad.lo.u32 %at, %at, %n, %x; "
    "ld.param.b32 %n, [cue.PartX]; mov.u32 %x, %ctaid.x; "
    "mad.lo.u32 %at, %at, %n, %x; ld.param.b64 %mine, [cue.Own]; "
    "mad.wide.u32 %mine, %at, 16, %mine; ld.param.b32 %shift, [cue.Shift]; "
    "mov.u32 %seat, %smid; add.u32 %seat, %seat, 1; ";

/// Blocks that have no part in the run leave: those that an earlier offer of it
/// has reached; for a vote, those that agreed; for a repair, all but those
/// whose values alone were outvoted from two multiprocessors.
static constexpr StringLiteral Entering = R"(
	.reg .pred %is, %leaves;
	.reg .b32 %run, %enters, %dry<4>, %real<4>, %vote<4>;
	setp.lt.u32 %is, %x, %shift; @%is exit;
	ld.param.b32 %enters, [cue.Enters];
	setp.eq.u32 %is, %enters, Always; @%is bra.uni PLAY;
	ld.param.b32 %run, [cue.Which]; ld.global.b32 %n, [%mine+12];
	ld.param.b64 %mine, [cue.Scores]; sub.u32 %at, %at, %shift;
	mad.wide.u32 %mine, %at, 16, %mine; ld.param.b32 %at, [cue.Blocks];
	ld.global.v4.b32 {%dry0, %dry1, %dry2, %dry3}, [%mine];
	mad.wide.u32 %mine, %at, 16, %mine;
	ld.global.v4.b32 {%real0, %real1, %real2, %real3}, [%mine];
	shr.u32 %x, %n, 16; setp.ne.u32 %leaves, %n, 0;
	setp.ne.and.u32 %leaves, %x, %shift, %leaves;
	setp.ne.u32 %is, %run, DryRun; setp.eq.and.u32 %is, %dry0, %real0, %is;
	setp.eq.and.u32 %is, %dry1, %real1, %is; or.pred %leaves, %leaves, %is;
	and.b32 %dry3, %dry3, 0xffff;
	setp.eq.u32 %is, %run, VoteRun; setp.eq.and.u32 %is, %seat, %dry3, %is;
	setp.eq.or.u32 %is, %seat, %real3, %is;
	setp.eq.and.u32 %is, %enters, IfElsewhere, %is;
	or.pred %leaves, %leaves, %is; @%leaves exit;
	setp.ne.u32 %is, %run, RepairRun; @%is bra.uni PLAY;
	mad.wide.u32 %mine, %at, 16, %mine;
	ld.global.v4.b32 {%vote0, %vote1, %vote2, %vote3}, [%mine];
	and.b32 %vote3, %vote3, 0xffff; setp.eq.u32 %leaves, %vote3, %dry3;
	setp.ne.or.u32 %leaves, %dry1, %real1, %leaves;
	setp.ne.or.u32 %leaves, %dry0, %vote0, %leaves;
	setp.ne.or.u32 %leaves, %dry1, %vote1, %leaves; @%leaves exit;
PLAY:
	mov.u32 %x, %tid.x; add.u32 $0, %x, 0x243f6a88; })";

namespace {

using Operands = SmallVector<ptx::Operand>;

class Stage {
public:
  Stage(Function &F, const Script &Plot, Session &S)
      : F(F), Plot(Plot), Flow(S.get<DataflowAnalysis>(F)),
        Touched(S.get<MemoryAnalysis>(F)),
        B(&F.getEntryBlock(), firstFreePoint(F.getEntryBlock())),
        Folds(B, none_of(Flow.Nodes, [](const Dataflow::Node &N) {
                return N.has(ptx::Modifier::Cc);
              })) {}

  void enter(const ptx::Module &Source) {
    CanSumWarps = ptx::generationOf(Source.Target) >= 80;
    Values = B.CreateAlloca(B.getInt32Ty(), nullptr, "values");
    Addresses = B.CreateAlloca(B.getInt32Ty(), nullptr, "addresses");
    Reads = B.CreateAlloca(B.getInt32Ty(), nullptr, "reads");
    Value *Seed = word(FindingScore + Entering, {});
    for (AllocaInst *Signature : {Values, Addresses, Reads})
      B.CreateStore(Seed, Signature);
    clearMemory(B, Flow, Source);
  }

  void shift(const Dataflow::Node &N) {
    using enum ptx::Special;
    B.SetInsertPoint(N.I->getNextNode());
    const char Axis = "xyz"[N.Op->Axis], Field = toUpper(Axis);
    std::string Text =
        is_contained({BlockCount, ClusterCount}, N.Op->Register)
            ? formatv("ld.param.b32 %at, [cue.Grid{0}]; ", Field).str()
            : formatv("ld.param.b32 %n, [cue.Origin{0}]; mov.u32 %at, "
                      "%ctaid.{1}; add.u32 %at, %at, %n; ",
                      Field, Axis)
                  .str();
    if (is_contained({ClusterIndex, ClusterCount}, N.Op->Register))
      Text += formatv("mov.u32 %n, %cluster_nctaid.{0}; div.u32 %at, %at, %n; ",
                      Axis);
    N.I->replaceAllUsesWith(
        word("{ .reg .b32 %at, %n; " + Text + "mov.u32 $0, %at; }", {}));
  }

  void foldRead(const Dataflow::Node &N) {
    B.SetInsertPoint(N.I->getNextNode());
    Folds.request({Reads, resultsOf(N, N.call()), conditionOf(N),
                   /*IfOverlapping=*/true});
  }

  /// The signature takes a second load, and the kernel the first. A fault in
  /// the first then shows, since the runs seem to have read the same. The
  /// second waits for the first, so it misses no store that the first saw.
  void readAgain(unsigned Index) {
    const Dataflow::Node &N = Flow.Nodes[Index];
    B.SetInsertPoint(N.I->getNextNode());
    Operands Results = resultsOf(N, N.call());
    if (const auto Base = N.is(ptx::Opcode::Ld) && !N.Op->Held
                              ? N.Op->argumentOf((*N.Op->address())[1])
                              : std::nullopt) {
      ptx::InstructionBuilder Second = N.copy();
      Value *&Address = Second.Arguments[*Base];
      if (!Plot.Steered[Index] && Touched[Index].Space == ptx::Space::Global)
        foldAddress(Addresses, Address, nullptr, conditionOf(N));
      Value *First = Results.front().Register;
      Address = createAsm(B,
                          withCue("{ .reg .b32 %word, %upper, %zero; " +
                                  takingApart(First->getType(), "$1") +
                                  "ld.param.b32 %zero, [cue.Zero]; "
                                  "mad.wide.u32 $0, %word, %zero, $2; }"),
                          {B.getInt64Ty()}, {First, Address});
      Results = resultsOf(N, *Second.create(B));
    }
    Folds.request({Reads, Results, conditionOf(N)});
  }

  void foldStaged(const Dataflow::Node &N) {
    B.SetInsertPoint(N.I);
    Operands Stored = valuesOf(N);
    for (Value *Address : argumentsOf(N, ptx::Role::Address))
      Stored.push_back({Address});
    Folds.request({Values, Stored, conditionOf(N)});
  }

  void switchOff(unsigned Index) {
    const Dataflow::Node &N = Flow.Nodes[Index];
    B.SetInsertPoint(N.I);
    SmallVector<Value *> Places = argumentsOf(N, ptx::Role::Address);
    // Each launch has its own copy of a tensor map among its parameters.
    if (N.has(ptx::Modifier::Tensor) && N.Op->argumentOf((*N.Op->address())[1]))
      Places.erase(Places.begin());
    Value *Runs = conditionOf(N), *Leaves = Runs;
    Value *Acts = createAsm(B,
                            withCue("{ .reg .b32 %acts; ld.param.b32 %acts, "
                                    "[cue.Acts]; setp.ne.u32 $0, %acts, 0; }"),
                            {B.getInt1Ty()}, {});
    Value *Proof = word("{ .reg .b32 %yes, %no; ld.param.b32 %yes, "
                        "[cue.IfActing]; ld.param.b32 %no, [cue.IfDry]; "
                        "selp.b32 $0, %yes, %no, $1; }",
                        {Acts});
    if (N.Op->Memory == ptx::Space::Generic && !Places.empty()) {
      Value *IsGlobal = isGlobal(N, Places.front());
      Leaves = both(Runs, IsGlobal);
      Acts = createAsm(B,
                       "{ .reg .pred %inside; not.pred %inside, $2; "
                       "or.pred $0, $1, %inside; }",
                       {B.getInt1Ty()}, {Acts, IsGlobal});
    }
    Folds.request({Values, valuesOf(N), Leaves});
    if (Places.empty())
      Places.push_back(B.getInt32(Index));
    for (Value *Place : Places)
      foldAddress(Plot.Steered[Index] ? Values : Addresses, Place, Proof,
                  Leaves);
    ptx::InstructionBuilder Guarded = N.copy();
    SmallVector<Value *> Unused;
    for (Type *Result : Guarded.Results)
      Unused.push_back(Constant::getNullValue(Result));
    ptx::replaceInstruction(
        N.call(), *Guarded.setGuard(both(Runs, Acts), Unused).create(B));
  }

  /// The lanes that leave together add up their signatures first. ptxas does so
  /// only in some kernels, and the others would take up to 50 times as long.
  void leave(Instruction *Before, const Dataflow::Node *Exit) {
    B.SetInsertPoint(Before);
    Value *Runs = Exit ? conditionOf(*Exit) : nullptr;
    SmallVector<Value *> Arguments;
    for (AllocaInst *Signature : {Values, Addresses, Reads})
      Arguments.push_back(B.CreateLoad(B.getInt32Ty(), Signature));
    if (Runs)
      Arguments.push_back(Runs);
    const unsigned Sums = Plot.Reread.empty() && Plot.Folded.empty() ? 2 : 3;
    std::string Text = FindingScore.str() +
                       ".reg .pred %first; .reg .b32 %lanes, %sum<3>; " +
                       (Runs ? "@!$3 bra LEFT; " : "") +
                       (CanSumWarps ? "activemask.b32 %lanes; " : "");
    for (const unsigned At : seq(Sums))
      Text += formatv(CanSumWarps ? "redux.sync.add.u32 %sum{0}, ${0}, %lanes; "
                                  : "mov.b32 %sum{0}, ${0}; ",
                      At);
    // With an address that seems to vary, ptxas does not add them up again.
    Text +=
        CanSumWarps
            ? "mov.u32 %n, %lanemask_lt; and.b32 %n, %n, %lanes; "
              "setp.eq.u32 %first, %n, 0; mad.wide.u32 %mine, %n, 1, %mine; "
            : "mov.pred %first, 1; ";
    Text += "mad.lo.u32 %seat, %shift, 65536, %seat; "
            "@%first st.global.b32 [%mine+12], %seat; ";
    for (const unsigned At : seq(Sums)) {
      if (At == 2 && Plot.Reread.empty())
        Text += "ld.param.b32 %n, [cue.Overlap]; "
                "setp.ne.and.u32 %first, %n, 0, %first; ";
      Text += formatv("@%first red.global.add.u32 [%mine+{0}], %sum{1}; ",
                      4 * At, At);
    }
    createAsm(B, withCue(Text + "\nLEFT: }"), {}, Arguments);
  }

  void finish() {
    DenseSet<const Instruction *> Exits;
    for (const Dataflow::Node &N : Flow.Nodes)
      if (N.is(ptx::Opcode::Exit))
        Exits.insert(N.I);
    Folds.finish(F, Exits);
    for (const Dataflow::Node &N : Flow.Nodes)
      if (N.is(ptx::Opcode::Exit))
        leave(N.I, &N);
    separateReturns(F);
    for (BasicBlock &Block : F)
      if (isa<ReturnInst>(Block.back()))
        leave(&Block.back(), nullptr);
    DominatorTree Dominators(F);
    PromoteMemToReg({Values, Addresses, Reads}, Dominators);
    clearRegisters(F);
  }

private:
  Value *word(const Twine &Text, ArrayRef<Value *> Arguments) {
    return createAsm(B, withCue(Text), {B.getInt32Ty()}, Arguments);
  }

  static SmallVector<Value *> argumentsOf(const Dataflow::Node &N,
                                          ptx::Role Wanted) {
    SmallVector<Value *> Found;
    for (const auto [Argument, Played] : zip(N.call().args(), N.Op->Roles))
      if (Played == Wanted)
        Found.push_back(Argument);
    return Found;
  }

  static Operands valuesOf(const Dataflow::Node &N) {
    Operands Found = heldIn(N, N.Op->Syntax.Operands.back());
    for (Value *Argument : argumentsOf(N, ptx::Role::Value))
      Found.push_back({Argument});
    return Found;
  }

  Operands resultsOf(const Dataflow::Node &N, CallInst &Call) {
    Operands Found = heldIn(N, N.Op->Syntax.Operands.front());
    for (Value *Result : ptx::unpackResults(B, &Call))
      Found.push_back({Result});
    return Found;
  }

  /// The registers in Words that stayed in PTX.
  static SmallVector<ptx::Operand> heldIn(const Dataflow::Node &N,
                                          ptx::Tokens Words) {
    SmallVector<ptx::Operand> Held;
    for (const ptx::Token &Word : Words)
      if (N.Op->Held && Word.isIdentifier() && !Word.is("_") &&
          (!Word.Text.starts_with("$") || Word.Text.starts_with("$$")))
        Held.push_back({nullptr, Word.Text.str()});
    return Held;
  }

  /// Null if N always runs.
  Value *conditionOf(const Dataflow::Node &N) {
    const ptx::Instruction &I = N.Op->Syntax;
    if (!I.Guard)
      return nullptr;
    Value *Guard = N.I->getOperand(*N.Op->argumentOf(*I.Guard));
    return I.GuardNegated
               ? createAsm(B, "not.pred $0, $1;", {B.getInt1Ty()}, {Guard})
               : Guard;
  }

  Value *both(Value *MayBeNull, Value *Other) {
    return MayBeNull ? createAsm(B, "and.pred $0, $1, $2;", {B.getInt1Ty()},
                                 {MayBeNull, Other})
                     : Other;
  }

  Value *isGlobal(const Dataflow::Node &N, Value *Address) {
    // The offset counts: the register alone may lie outside the window.
    const ptx::Tokens Offset = N.Op->address()->drop_front(2).drop_back();
    return createAsm(B,
                     "{ .reg .b64 %at; add.s64 %at, $1, 0" +
                         ptx::spell(Offset) + "; isspacep.global $0, %at; }",
                     {B.getInt1Ty()}, {Address});
  }

  /// No fault changes the halves of an address alike, so they go in together.
  void foldAddress(AllocaInst *Signature, Value *Address, Value *Proof,
                   Value *Condition) {
    Value *Both = word("{ .reg .b32 %word, %upper; mov.b32 %upper, 0; " +
                           takingApart(Address->getType(), "$1") +
                           "xor.b32 %word, %word, %upper; "
                           "xor.b32 $0, %word, $2; }",
                       {Address, Proof ? Proof : B.getInt32(0)});
    Folds.request({Signature, {{Both}}, Condition});
  }

  Function &F;
  const Script &Plot;
  const Dataflow &Flow;
  const std::vector<Access> &Touched;
  IRBuilder<> B;
  Folder Folds;
  bool CanSumWarps = false;
  /// The signatures, as in a Score.
  AllocaInst *Values = nullptr, *Addresses = nullptr, *Reads = nullptr;
};

} // namespace

void stage(Function &Kernel, const Script &Plot, Session &S) {
  Kernel.addFnAttr(ptx::LastParameterAttribute, cueDeclaration());
  const std::vector<Dataflow::Node> &Nodes =
      S.get<DataflowAnalysis>(Kernel).Nodes;
  Stage Set(Kernel, Plot, S);
  Set.enter(S.source());
  for (const unsigned Index : Plot.Positions)
    Set.shift(Nodes[Index]);
  for (const unsigned Index : Plot.Folded)
    Set.foldRead(Nodes[Index]);
  for (const unsigned Index : Plot.Reread)
    Set.readAgain(Index);
  for (const unsigned Index : Plot.Staged)
    Set.foldStaged(Nodes[Index]);
  for (const unsigned Index : Plot.Writes)
    Set.switchOff(Index);
  Set.finish();
}

} // namespace sdc
