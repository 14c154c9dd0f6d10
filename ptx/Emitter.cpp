#include "ptx/Emitter.h"

#include "ptx/Operation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace sdc::ptx {

// While the back end prints, these stand for the user's '%' and '$'. The ones
// that remain are the back end's, and get a prefix that nothing clashes with.
static constexpr char UserPercent = '\x01', UserDollar = '\x02';
static constexpr StringLiteral Prefix = "sdc_";

// Instruction selection takes more than linear time in a block's length.
static constexpr unsigned MaxBlockLength = 128;
static constexpr unsigned LongFunction = 8000, MaxCoalescedBlocks = 20000,
                          MaxCoalescedEdges = 256;

static const Target &nvptx() {
  static const Target *Found = [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    // Blocks must keep their order, for `.loc` chains and for ptxas to lay
    // them out as it did. The back end has only global switches for that.
    for (const char *Switch :
         {"disable-block-placement", "disable-branch-fold", "disable-cgp",
          "disable-lsr", "disable-tail-duplicate", "disable-early-taildup",
          "disable-machine-sink", "disable-machine-licm",
          "disable-machine-cse"})
      if (cl::Option *Option = cl::getRegisteredOptions().lookup(Switch))
        Option->addOccurrence(0, Switch, "true");
    std::string Problem;
    return TargetRegistry::lookupTarget(Triple("nvptx64-nvidia-cuda"), Problem);
  }();
  return *Found;
}

namespace {
/// Instruction selection copies each operand and result of an inline-assembly
/// call, and the coalescer removes those copies in time that is quadratic in a
/// value's uses. In a long function this pass removes them first.
class CopyForwarder : public MachineFunctionPass {
public:
  static inline char ID = 0;
  CopyForwarder() : MachineFunctionPass(ID) {}

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (MF.getFunction().getInstructionCount() < LongFunction)
      return false;

    MachineRegisterInfo &Registers = MF.getRegInfo();
    for (MachineBasicBlock &Block : MF)
      for (MachineInstr &I : make_early_inc_range(Block)) {
        if (!I.isCopy())
          continue;
        const Register To = I.getOperand(0).getReg(),
                       From = I.getOperand(1).getReg();
        if (Registers.getRegClass(To) != Registers.getRegClass(From))
          continue;
        I.eraseFromParent();
        Registers.replaceRegWith(To, From);
      }
    return true;
  }
};

/// The back end's passes, with ours after instruction selection.
class BackEnd : public legacy::PassManager {
public:
  explicit BackEnd(bool Coalesces) : Coalesces(Coalesces) {}

  void add(Pass *Next) override {
    // Liveness is as slow as the coalescer where many edges meet, and the
    // passes that remain do without it.
    if (!Coalesces && is_contained({&LiveVariablesID, &RegisterCoalescerID},
                                   Next->getPassID())) {
      delete Next;
      return;
    }
    const bool EndsSelection = Next->getPassID() == &FinalizeISelID;
    PassManager::add(Next);
    if (EndsSelection)
      PassManager::add(new CopyForwarder);
  }

private:
  const bool Coalesces;
};
} // namespace

static void hideUserNames(llvm::Module &M) {
  DenseMap<Value *, InlineAsm *> Hidden;
  for (llvm::Function &F : M)
    for (BasicBlock &Block : F)
      for (llvm::Instruction &I : Block) {
        auto *Call = dyn_cast<CallInst>(&I);
        if (!Call)
          continue;
        const auto *Old = cast<InlineAsm>(Call->getCalledOperand());
        InlineAsm *&New = Hidden[Call->getCalledOperand()];
        if (!New) {
          std::string Text;
          for (StringRef Rest = Old->getAsmString(); !Rest.empty();) {
            if (Rest.consume_front("$$")) {
              Text += UserDollar;
              continue;
            }
            Text += Rest.front() == '%' ? UserPercent : Rest.front();
            Rest = Rest.drop_front();
          }
          New = InlineAsm::get(Old->getFunctionType(), Text,
                               Old->getConstraintString(), true);
        }
        Call->setCalledOperand(New);
      }
}

static void splitLongBlocks(llvm::Function &F) {
  SmallVector<llvm::Instruction *> Cuts;
  for (BasicBlock &Block : F) {
    unsigned Length = 0;
    for (llvm::Instruction &I : Block)
      if (isa<CallInst>(I) && ++Length % MaxBlockLength == 0)
        Cuts.push_back(&I);
  }
  // From the back, so that each instruction moves once.
  for (llvm::Instruction *Cut : reverse(Cuts))
    Cut->getParent()->splitBasicBlock(Cut);
}

static void appendLine(std::string &Body, StringRef Line) {
  if (Line.ltrim().starts_with("//") || Line.trim().empty())
    return;
  for (const char C : Line) {
    if (C == UserPercent || C == UserDollar) {
      Body += C == UserPercent ? '%' : '$';
      continue;
    }
    Body += C;
    if (C == '%' || C == '$')
      Body += Prefix;
  }
  Body += '\n';
}

/// Coalescing phis is quadratic in the blocks, and in the edges that meet.
/// Without it, ptxas gives up to a sixth more instructions, so only enormous
/// functions go without.
static bool isTooWideToCoalesce(const llvm::Function &F) {
  return F.size() > MaxCoalescedBlocks ||
         any_of(F, [](const BasicBlock &Block) {
           return !Block.phis().empty() &&
                  Block.hasNPredecessorsOrMore(MaxCoalescedEdges);
         });
}

/// Adds the body of each function, by its name.
static Error runBackEnd(llvm::Module &M, bool Coalesce, Bodies &Into) {
  if (M.empty())
    return Error::success();

  // Otherwise `unreachable` becomes `exit`, and `brx.idx` gains a range test.
  TargetOptions Options;
  Options.TrapUnreachable = true;
  // The back end itself prints only moves and branches, whatever the target.
  const std::unique_ptr<TargetMachine> Machine(nvptx().createTargetMachine(
      M.getTargetTriple(), "sm_75", "+ptx63", Options, std::nullopt,
      std::nullopt, CodeGenOptLevel::Default));
  M.setDataLayout(Machine->createDataLayout());
  hideUserNames(M);
  std::vector<std::string *> InOrder;
  for (llvm::Function &F : M) {
    InOrder.push_back(&Into[F.getName()]);
    F.setName("function");
  }

  SmallString<0> Assembly;
  raw_svector_ostream Out(Assembly);
  BackEnd Passes(Coalesce);
  if (Machine->addPassesToEmitFile(Passes, Out, nullptr,
                                   CodeGenFileType::AssemblyFile))
    return fail("internal error: the NVPTX back end cannot print PTX");
  Passes.run(M);

  StringRef Rest = Assembly;
  for (const auto [F, Body] : zip_equal(M, InOrder)) {
    const auto [Own, After] = Rest.split("\n{\n").second.split("\n}\n");
    *Body = "{\n" + F.getFnAttribute(HeadAttribute).getValueAsString().str();
    for (const StringRef Line : split(Own, '\n'))
      appendLine(*Body, Line);
    *Body += F.getFnAttribute(TailAttribute).getValueAsString().str() + "}";
    Rest = After;
  }
  return Error::success();
}

Expected<Bodies> generateBodies(const llvm::Module &Lifted) {
  std::string Problems;
  if (raw_string_ostream Out(Problems); verifyModule(Lifted, &Out))
    return fail(Lifted.getName() + ": internal error: invalid IR: " + Problems);

  Bodies Generated;
  for (const bool Coalesce : {true, false}) {
    llvm::Module Part("", Lifted.getContext());
    Part.setTargetTriple(Lifted.getTargetTriple());
    for (const llvm::Function &F : Lifted) {
      if (F.hasFnAttribute(KeepsTextAttribute) ||
          isTooWideToCoalesce(F) == Coalesce)
        continue;
      if (F.empty() || any_of(instructions(F), [](const llvm::Instruction &I) {
            const auto *Call = dyn_cast<CallInst>(&I);
            return Call && !Call->isInlineAsm();
          }))
        return fail(
            Lifted.getName() + ": " + F.getName() +
            ": functions are declared and called in PTX's own text, not in IR");
      auto *Copy = llvm::Function::Create(F.getFunctionType(), F.getLinkage(),
                                          F.getName(), Part);
      ValueToValueMapTy Values;
      SmallVector<ReturnInst *> Returns;
      CloneFunctionInto(Copy, &F, Values, CloneFunctionChangeType::ClonedModule,
                        Returns);
      splitLongBlocks(*Copy);
    }
    SDC_CHECK(runBackEnd(Part, Coalesce, Generated));
  }
  return Generated;
}

Expected<std::string> emit(const Module &Source, const llvm::Module &Lifted) {
  SDC_TRY(Generated, generateBodies(Lifted));
  return stitch(Source, Lifted, Generated);
}

} // namespace sdc::ptx
