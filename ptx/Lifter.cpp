// Instructions become inline assembly, registers become SSA values, and
// branches become IR branches:
//
//   add.s32 %r2, %r1, 4;      %r2 = call i32 asm "add.s32 $0, $1, 4;"(i32 %r1)
//   @%p1 bra DONE;            br i1 %p1, label %DONE, label %next
#include "ptx/Lifter.h"

#include "ptx/InstructionBuilder.h"
#include "ptx/Names.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace sdc::ptx {
namespace {

class FunctionLifter {
public:
  FunctionLifter(const Module &M, const Function &Source, Names Resolved,
                 llvm::Function &F)
      : M(M), Source(Source), Resolved(std::move(Resolved)), F(F),
        B(BasicBlock::Create(F.getContext(), "entry", &F)) {}

  Error run() {
    SDC_CHECK(survey());
    // Labels after the last instruction mark the function's end for debuggers.
    size_t End = Source.Body.size();
    while (End > 0 && !hasCode(Source.Body[End - 1]))
      --End;
    for (const auto [Index, S] : enumerate(Source.Body))
      SDC_CHECK(liftStatement(S, /*Trailing=*/Index >= End));
    if (Source.directive(".noreturn").empty())
      B.CreateRetVoid();
    else
      B.CreateUnreachable();

    for (const Entity &E : Resolved.Entities)
      if (E.Kind == Entity::Register && !E.Bits && !E.Type.empty())
        Head += spell(E.Type) + " " + E.Spelling + ";\n";
    F.addFnAttr(HeadAttribute, Head);
    F.addFnAttr(TailAttribute, Tail);
    dropUnreachableBlocks();
    promoteShortLived();
    DominatorTree Dominators(F);
    PromoteMemToReg(Allocas, Dominators);
    return Error::success();
  }

private:
  bool hasCode(const Statement &S) const {
    return S.Kind == Statement::Instruction ||
           (S.Kind == Statement::Label &&
            Blocks.contains(Resolved.lookup(S.Words.front())));
  }

  Error addTarget(const Token &Word) {
    const Entity *Label = Resolved.lookup(Word);
    if (!Label || Label->Kind != Entity::Label)
      return failAt(M.File, Word.Line,
                    "branch to '" + Word.Text + "', which is not a label");
    Blocks.try_emplace(Label, nullptr);
    return Error::success();
  }

  /// Finds the branch targets, and the registers that must stay in PTX.
  Error survey() {
    for (const Statement &S : Source.Body) {
      if (S.Kind != Statement::Instruction)
        continue;
      SDC_TRY(I, parseInstruction(S.Words, M.File));
      const uint32_t Line = S.Words.front().Line;
      if (I.Name == "bra") {
        if (I.Operands.size() != 1)
          return failAt(M.File, Line, "'bra' takes one label");
        SDC_CHECK(addTarget(I.Operands[0].front()));
      } else if (I.Name == "brx") {
        const Entity *List = I.Operands.size() == 2
                                 ? Resolved.lookup(I.Operands[1].front())
                                 : nullptr;
        if (!List || List->Targets.empty() || !List->Targets[0].isIdentifier())
          return failAt(M.File, Line,
                        "'brx.idx' takes an index and a .branchtargets list");
        for (const Token &Word : List->Targets)
          if (!Word.is(","))
            SDC_CHECK(addTarget(Word));
      } else if (opcodeOf(I).is(Asynchronous)) {
        // A copy of one of these before its wait would stall the pipeline.
        // A load from tensor memory also writes operands outside braces.
        for (const Tokens Operand : I.Operands)
          if (Operand.front().is("{") ||
              (I.has(".ld") && !Operand.front().is("[")))
            for (const Token &Word : Operand)
              if (Entity *E = Resolved.lookup(Word))
                E->Bits = 0;
      }
    }
    return Error::success();
  }

  std::string spellingOf(const Token &Word) const {
    const Entity *E = Resolved.lookup(Word);
    return E ? E->Spelling : Word.Text.str();
  }

  void hoist(Tokens Words) {
    for (const Token &Word : Words)
      Head += (Word.AfterSpace ? " " : "") + spellingOf(Word);
    Head += ";\n";
  }

  void mark(const std::string &Text, bool Trailing) {
    if (Trailing)
      Tail += Text + "\n";
    else
      createAsm(B, escapeAsm(Text), {}, {});
  }

  Error liftStatement(const Statement &S, bool Trailing) {
    const Token &First = S.Words.front();
    switch (S.Kind) {
    case Statement::Declaration:
      if (!First.is(".reg") && Resolved.lookup(*declaredNames(S.Words).front()))
        hoist(S.Words);
      break;
    case Statement::NamedList:
      if (Resolved.lookup(First)->Kind != Entity::BranchList)
        hoist(S.Words);
      break;
    case Statement::Directive:
      mark(spell(S.Words) + (First.is(".pragma") ? ";" : ""), Trailing);
      break;
    case Statement::Label:
      if (hasCode(S)) {
        BasicBlock *Next = blockOf(First);
        B.CreateBr(Next);
        continueIn(Next);
      }
      if (M.DebugLabels.contains(First.Text))
        mark(First.Text.str() + ":", Trailing);
      break;
    case Statement::Instruction:
      Current.Line = First.Line;
      SDC_CHECK(liftInstruction(cantFail(parseInstruction(S.Words, M.File))));
      ++Current.Index;
      break;
    case Statement::OpenScope:
    case Statement::CloseScope:
      break;
    }
    return Error::success();
  }

  BasicBlock *newBlock(const Twine &Name) {
    return BasicBlock::Create(F.getContext(), Name, &F);
  }

  BasicBlock *blockOf(const Token &Label) {
    BasicBlock *&Block = Blocks[Resolved.lookup(Label)];
    if (!Block)
      Block = newBlock(Label.Text.ltrim('$'));
    return Block;
  }

  /// Blocks keep the order of the text, which ptxas is sensitive to.
  void continueIn(BasicBlock *Next) {
    Next->moveAfter(B.GetInsertBlock());
    B.SetInsertPoint(Next);
  }

  /// Null unless Word is a register that LLVM holds.
  AllocaInst *slotOf(const Token &Word) {
    const Entity *E = Resolved.lookup(Word);
    if (!E || E->Kind != Entity::Register || !E->Bits)
      return nullptr;
    AllocaInst *&Slot = Slots[E];
    if (!Slot) {
      Slot = new AllocaInst(B.getIntNTy(E->Bits), 0, Word.Text.ltrim('%'),
                            F.getEntryBlock().begin());
      Allocas.push_back(Slot);
    }
    return Slot;
  }

  Value *load(AllocaInst *Slot) {
    return B.CreateLoad(Slot->getAllocatedType(), Slot);
  }

  /// An operand of a branch, as a value.
  Expected<Value *> read(Tokens Operand, unsigned Bits) {
    const Token &Word = Operand.front();
    AllocaInst *Slot = slotOf(Word);
    if (Slot && Slot->getAllocatedType()->isIntegerTy(Bits))
      return load(Slot);
    if (Slot || (Word.isIdentifier() && !Resolved.lookup(Word)))
      return failAt(M.File, Word.Line,
                    "'" + Word.Text + "' is not a declared " +
                        (Bits == 1 ? "predicate" : "32-bit register"));
    std::string Text = Bits == 1 ? "mov.pred $0, " : "mov.b32 $0, ";
    for (const Token &Part : Operand)
      Text += escapeAsm(spellingOf(Part));
    return createAsm(B, Text + ";", {B.getIntNTy(Bits)}, {});
  }

  Error liftInstruction(const Instruction &I) {
    if (I.Name != "bra" && I.Name != "brx" && I.Name != "ret") {
      liftOperation(I);
      return Error::success();
    }
    BasicBlock *Next = newBlock("next");
    if (I.Guard) {
      SDC_TRY(Condition, read(Tokens(*I.Guard), 1));
      BasicBlock *Taken =
          I.Name == "bra" ? blockOf(I.Operands[0].front()) : newBlock("taken");
      setSite(*B.CreateCondBr(Condition, I.GuardNegated ? Next : Taken,
                              I.GuardNegated ? Taken : Next),
              Current);
      if (I.Name != "bra")
        continueIn(Taken);
    } else if (I.Name == "bra") {
      setSite(*B.CreateBr(blockOf(I.Operands[0].front())), Current);
    }
    if (I.Name == "ret")
      B.CreateRetVoid();
    else if (I.Name == "brx")
      SDC_CHECK(liftIndexedBranch(I));
    continueIn(Next);
    return Error::success();
  }

  Error liftIndexedBranch(const Instruction &I) {
    SDC_TRY(Index, read(I.Operands[0], 32));
    SmallVector<BasicBlock *> Targets;
    for (const Token &Word : Resolved.lookup(I.Operands[1].front())->Targets)
      if (!Word.is(","))
        Targets.push_back(blockOf(Word));
    // An index past the list is undefined, so no range test is needed.
    BasicBlock *Undefined = newBlock("undefined");
    SwitchInst *Switch = B.CreateSwitch(Index, Undefined);
    for (const auto [Case, Target] : enumerate(Targets))
      Switch->addCase(B.getInt32(Case), Target);
    continueIn(Undefined);
    B.CreateUnreachable();
    return Error::success();
  }

  /// How many leading operands the instruction writes.
  static size_t writtenOperands(const Instruction &I, const OpcodeInfo &Row) {
    if (Row.Class == OpClass::Unknown)
      return I.Operands.size();
    if (!Row.is(Defines) || I.Operands.empty() || I.Operands[0].back().is("]"))
      return 0;
    return Row.Class != OpClass::Call || I.Operands[0].front().is("(");
  }

  void liftOperation(const Instruction &I) {
    const OpcodeInfo &Row = opcodeOf(I);
    const size_t Written = writtenOperands(I, Row);
    SmallSetVector<AllocaInst *, 4> Outputs;
    for (const Tokens Operand : ArrayRef(I.Operands).take_front(Written))
      for (const Token &Word : Operand)
        if (AllocaInst *Slot = slotOf(Word))
          Outputs.insert(Slot);

    using Word = InstructionBuilder::Word;
    InstructionBuilder Lifted;
    const auto Load = [&](AllocaInst *Slot) -> unsigned {
      Lifted.Arguments.push_back(load(Slot));
      return Lifted.Arguments.size() - 1;
    };
    Lifted.read(I, [&](const Token &Part, size_t Position) -> Word {
      AllocaInst *Slot = slotOf(Part);
      if (!Slot) {
        const Entity *E = Resolved.lookup(Part);
        Lifted.Held |= E && E->Kind == Entity::Register;
        return {Word::Text, escapeAsm(spellingOf(Part))};
      }
      if (Position < Written)
        return {Word::Result, "",
                static_cast<unsigned>(find(Outputs, Slot) - Outputs.begin())};
      return {Word::Argument, "", Load(Slot)};
    });
    for (AllocaInst *Slot : Outputs) {
      Lifted.Results.push_back(Slot->getAllocatedType());
      // An unknown opcode may read or write any of its registers.
      if (I.Guard || Row.Class == OpClass::Unknown)
        Lifted.Tied.push_back(Load(Slot));
    }
    CallInst *Call = Lifted.create(B);
    setSite(*Call, Current);
    for (const auto [Result, Slot] : zip(unpackResults(B, Call), Outputs)) {
      Result->setName(Slot->getName() + ".");
      B.CreateStore(Result, Slot);
    }
  }

  /// For a register that is written twice, mem2reg walks all the blocks below.
  /// SSAUpdater walks only those in which it is live.
  void promoteShortLived() {
    constexpr unsigned ManyBlocks = 2000, ManyUses = 32;
    if (F.size() < ManyBlocks)
      return;
    erase_if(Allocas, [](AllocaInst *Slot) {
      if (Slot->hasNUsesOrMore(ManyUses))
        return false;
      const auto Accesses = map_to_vector(
          Slot->users(), [](User *U) { return cast<llvm::Instruction>(U); });
      if (count_if(Accesses, IsaPred<StoreInst>) < 2 ||
          all_equal(map_range(Accesses, [](const llvm::Instruction *I) {
            return I->getParent();
          })))
        return false;
      SSAUpdater Updater;
      LoadAndStorePromoter(Accesses, Updater, Slot->getName()).run(Accesses);
      Slot->eraseFromParent();
      return true;
    });
  }

  /// Later `.loc`s and debug sections may refer to a dead block's markers.
  void dropUnreachableBlocks() {
    df_iterator_default_set<BasicBlock *> Live;
    for (BasicBlock *Block : depth_first_ext(&F, Live))
      (void)Block;
    BasicBlock *LastLive = nullptr;
    for (BasicBlock &Block : F) {
      if (Live.contains(&Block)) {
        LastLive = &Block;
        continue;
      }
      for (llvm::Instruction &I : make_early_inc_range(Block))
        if (isMarker(I))
          I.moveBefore(LastLive->getTerminator()->getIterator());
    }
    EliminateUnreachableBlocks(F);
  }

  const Module &M;
  const Function &Source;
  Names Resolved;
  llvm::Function &F;
  IRBuilder<> B;
  Site Current;
  std::string Head, Tail;
  DenseMap<const Entity *, BasicBlock *> Blocks;
  DenseMap<const Entity *, AllocaInst *> Slots;
  std::vector<AllocaInst *> Allocas;
};

} // namespace

Expected<std::unique_ptr<llvm::Module>> lift(const Module &Source,
                                             LLVMContext &Context) {
  if (!Source.Has64BitAddresses)
    return failAt(Source.File, Source.Storage.front().Line,
                  "'.address_size 64' must follow '.target'");
  auto Result = std::make_unique<llvm::Module>(Source.File, Context);
  Result->setTargetTriple(Triple("nvptx64-nvidia-cuda"));
  appendModuleText(*Result, SourceMetadata, Source.Text);
  for (const StringRef Name : Source.DynamicShared)
    appendModuleText(*Result, DynamicSharedMetadata, Name);
  for (const Function &Parsed : Source.Functions) {
    auto *F = llvm::Function::Create(
        FunctionType::get(Type::getVoidTy(Context), false),
        GlobalValue::ExternalLinkage, Parsed.Name, *Result);
    F->setConvergent();
    if (Parsed.IsKernel)
      F->addFnAttr(KernelAttribute);
    if (Parsed.AddressTaken)
      F->addFnAttr(AddressTakenAttribute);
    if (Parsed.Header.front().is(".visible") ||
        Parsed.Header.front().is(".weak"))
      F->addFnAttr(VisibleAttribute);
    std::string Parameters;
    for (const Token &Word : Parsed.Header)
      if (Word.isIdentifier() && !Word.is(Parsed.Name))
        Parameters += escapeAsm(Word.Text) + " ";
    F->addFnAttr(ParametersAttribute, Parameters);
    SDC_TRY(Resolved, resolveNames(Source, Parsed));
    SDC_CHECK(FunctionLifter(Source, Parsed, std::move(Resolved), *F).run());
  }
  return Result;
}

} // namespace sdc::ptx
