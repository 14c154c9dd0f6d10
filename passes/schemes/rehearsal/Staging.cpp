#include "passes/schemes/rehearsal/Staging.h"

#include "passes/Session.h"
#include "passes/checks/OpaqueValues.h"
#include "passes/checks/Signature.h"
#include "passes/schemes/rehearsal/Clearing.h"
#include "runtime/Score.h"

#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using sdc::ptx::createAsm;

namespace sdc {

static_assert(sizeof(sdcopt_runtime_v2::Cue) == 16 &&
              sdcopt_runtime_v2::RealRun == 1 &&
              sdcopt_runtime_v2::VoteRun == 2);

/// Opens a scope in which %score is the block's Score, %mine that plus the
/// run's offset in its arrays, and %x the block's index, or negative. It is
/// worked out anew at each exit, to hold no register meanwhile.
static constexpr StringLiteral FindingScore =
    "{ .reg .b32 %x, %n, %at, %run, %shift; .reg .b64 %score, %mine; "
    ".reg .pred %is; ld.param.b64 %score, [__sdcopt_cue]; "
    "ld.param.b32 %shift, [__sdcopt_cue+8]; ld.param.b32 %run, "
    "[__sdcopt_cue+12]; "
    "mov.u32 %at, %ctaid.z; mov.u32 %n, %nctaid.y; mov.u32 %x, %ctaid.y; "
    "mad.lo.u32 %at, %at, %n, %x; mov.u32 %n, %nctaid.x; sub.u32 %n, %n, "
    "%shift; "
    "mov.u32 %x, %ctaid.x; sub.u32 %x, %x, %shift; mad.lo.u32 %at, %at, %n, "
    "%x; "
    "mad.wide.u32 %score, %at, 48, %score; mad.wide.u32 %mine, %run, 4, "
    "%score; ";

/// Gives a number for the thread. Blocks that have no part in the run leave.
static constexpr StringLiteral Entering =
    "setp.lt.s32 %is, %x, 0; @%is exit; "
    "setp.ne.u32 %is, %run, 2; @%is bra.uni PLAY; "
    "ld.global.v2.b32 {%x, %n}, [%score]; setp.eq.u32 %is, %x, %n; @%is exit;\n"
    "PLAY: mov.u32 %at, %tid.z; mov.u32 %x, %tid.y; mad.lo.u32 %at, %at, 1024, "
    "%x; "
    "mov.u32 %x, %tid.x; mad.lo.u32 %at, %at, 1024, %x; setp.eq.u32 %is, %at, "
    "0; "
    "mov.u32 %n, %smid; add.u32 %n, %n, 1; @%is st.global.b32 [%mine+24], %n; "
    "mov.b64 $0, {%at, 0x243f6a88}; ";

namespace {

class Stage {
public:
  Stage(Function &F, const Script &Plot, Session &S)
      : F(F), Plot(Plot), Flow(S.get<DataflowAnalysis>(F)),
        Touched(S.get<MemoryAnalysis>(F)),
        B(&F.getEntryBlock(), firstFreePoint(F.getEntryBlock())) {}

  void enter(const ptx::Module &Source, StringRef NameVariable) {
    Written = B.CreateAlloca(B.getInt64Ty(), nullptr, "written");
    Read = B.CreateAlloca(B.getInt64Ty(), nullptr, "read");
    Value *Seed =
        createAsm(B,
                  FindingScore + Entering + "mov.u64 %mine, " + NameVariable +
                      "; @%is st.global.b64 [%score+40], %mine; }",
                  {B.getInt64Ty()}, {});
    B.CreateStore(Seed, Written);
    B.CreateStore(Seed, Read);
    clearMemory(B, Flow, Source);
  }

  void shift(const Dataflow::Node &N) {
    B.SetInsertPoint(N.I->getNextNode());
    CallInst *Shifted =
        createAsm(B,
                  "{ .reg .b32 %shift; ld.param.b32 %shift, [__sdcopt_cue+8]; "
                  "sub.u32 $0, $1, %shift; }",
                  {B.getInt32Ty()}, {N.I});
    N.I->replaceUsesWithIf(
        Shifted, [&](const Use &U) { return U.getUser() != Shifted; });
  }

  void foldRead(unsigned Index) {
    const Dataflow::Node &N = Flow.Nodes[Index];
    B.SetInsertPoint(N.I->getNextNode());
    SmallVector<ptx::Operand> Values = heldIn(N, N.Op->Syntax.Operands.front());
    for (Value *Result : ptx::unpackResults(B, &N.call()))
      Values.push_back({Result});
    fold(Read, Values, conditionOf(N));
  }

  void switchOff(unsigned Index) {
    const Dataflow::Node &N = Flow.Nodes[Index];
    B.SetInsertPoint(N.I);
    SmallVector<ptx::Operand> Values = heldIn(N, N.Op->Syntax.Operands.back());
    Value *Address = nullptr;
    for (const auto [Argument, Played] : zip(N.call().args(), N.Op->Roles)) {
      if (Played == ptx::Role::Value || Played == ptx::Role::Address)
        Values.push_back({Argument});
      if (Played == ptx::Role::Address)
        Address = Argument;
    }
    // A store of a constant to a variable must count too.
    if (Values.empty())
      Values.push_back({nullptr, std::to_string(Index)});

    Value *Runs = conditionOf(N), *Leaves = Runs;
    Value *Acts = createAsm(B,
                            "{ .reg .b32 %run; ld.param.b32 %run, "
                            "[__sdcopt_cue+12]; setp.eq.u32 $0, %run, 1; }",
                            {B.getInt1Ty()}, {});
    if (Touched[Index].Space == ptx::Space::Generic) {
      Value *IsGlobal = isGlobal(N, Address);
      Leaves = both(Runs, IsGlobal);
      Acts = createAsm(B,
                       "{ .reg .pred %inside; not.pred %inside, $2; "
                       "or.pred $0, $1, %inside; }",
                       {B.getInt1Ty()}, {Acts, IsGlobal});
    }
    fold(Written, Values, Leaves);
    ptx::InstructionBuilder Guarded = N.copy();
    SmallVector<Value *> Unused;
    for (Type *Result : Guarded.Results)
      Unused.push_back(Constant::getNullValue(Result));
    ptx::replaceInstruction(
        N.call(), *Guarded.setGuard(both(Runs, Acts), Unused).create(B));
  }

  /// ptxas adds up a warp's signatures before it goes to memory.
  void leave(Instruction *Before, const Dataflow::Node *Exit) {
    B.SetInsertPoint(Before);
    Value *Runs = Exit ? conditionOf(*Exit) : nullptr;
    const auto Adding = [&](StringRef From, StringRef To) {
      return ("mov.b64 {%x, %n}, " + From + "; xor.b32 %x, %x, %n; " +
              (Runs ? "@$2 " : "") + "red.global.add.u32 " + To + ", %x; ")
          .str();
    };
    SmallVector<Value *> Arguments{B.CreateLoad(B.getInt64Ty(), Written),
                                   B.CreateLoad(B.getInt64Ty(), Read)};
    if (Runs)
      Arguments.push_back(Runs);
    createAsm(B,
              FindingScore + Adding("$0", "[%mine]") +
                  (Plot.Folded.empty() ? "" : Adding("$1", "[%mine+12]")) + "}",
              {}, Arguments);
  }

  void finish() {
    for (const Dataflow::Node &N : Flow.Nodes)
      if (N.is(ptx::Opcode::Exit))
        leave(N.I, &N);
    separateReturns(F);
    for (BasicBlock &Block : F)
      if (isa<ReturnInst>(Block.back()))
        leave(&Block.back(), nullptr);
    DominatorTree Dominators(F);
    PromoteMemToReg({Written, Read}, Dominators);
    clearRegisters(F);
  }

private:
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

  /// Each word is mixed by a wide product, in which no two flips cancel.
  void fold(AllocaInst *Slot, ArrayRef<ptx::Operand> Values, Value *Condition) {
    const auto Mixing = [](StringRef Word) {
      return ("mov.b64 {%low, %high}, %sum; lop3.b32 %low, %low, %high, " +
              Word + ", 0x96; mul.wide.u32 %sum, %low, 0x9e3779b1; ")
          .str();
    };
    Value *Old = B.CreateLoad(B.getInt64Ty(), Slot), *New = Old;
    for (const auto &[Register, Literal] : Values) {
      const unsigned Bits =
          Register ? Register->getType()->getIntegerBitWidth() : 32;
      const std::string Taking =
          Bits == 64   ? "mov.b64 {%word, %upper}, $2; " + Mixing("%upper")
          : Bits == 16 ? "cvt.u32.u16 %word, $2; "
          : Bits == 1  ? "selp.b32 %word, 1, 0, $2; "
                       : "mov.b32 %word, " + (Register ? "$2" : Literal) + "; ";
      SmallVector<Value *> Arguments{New};
      if (Register)
        Arguments.push_back(Register);
      New = createAsm(B,
                      "{ .reg .b32 %low, %high, %word, %upper; .reg .b64 %sum; "
                      "mov.b64 %sum, $1; " +
                          Taking + Mixing("%word") + "mov.b64 $0, %sum; }",
                      {B.getInt64Ty()}, Arguments);
    }
    if (Condition)
      New = createAsm(B, "selp.b64 $0, $1, $2, $3;", {B.getInt64Ty()},
                      {New, Old, Condition});
    B.CreateStore(New, Slot);
  }

  Function &F;
  const Script &Plot;
  const Dataflow &Flow;
  const std::vector<Access> &Touched;
  IRBuilder<> B;
  AllocaInst *Written = nullptr, *Read = nullptr;
};

} // namespace

void stage(Function &Kernel, const Script &Plot, Session &S,
           StringRef NameVariable) {
  Kernel.addFnAttr(ptx::LastParameterAttribute,
                   ".param .align 8 .b8 __sdcopt_cue[16]");
  Stage Set(Kernel, Plot, S);
  Set.enter(S.source(), NameVariable);
  for (const unsigned Index : Plot.Positions)
    Set.shift(S.get<DataflowAnalysis>(Kernel).Nodes[Index]);
  for (const unsigned Index : Plot.Folded)
    Set.foldRead(Index);
  for (const unsigned Index : Plot.Writes)
    Set.switchOff(Index);
  Set.finish();
}

} // namespace sdc
