#include "passes/Harden.h"

#include "passes/Calls.h"
#include "passes/Duplication.h"
#include "passes/Plan.h"
#include "passes/Registers.h"
#include "passes/Rounding.h"
#include "ptx/Emitter.h"
#include "ptx/Lifter.h"
#include "runtime/Mailbox.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace sdc {

Error validate(const HardenOptions &Options) {
  if (Options.Coverage && !usesModel(Options.Protect))
    return fail("a coverage applies to the policies sdc and severe, not to " +
                nameOf(Options.Protect));
  if (Options.ModelPath.empty())
    return Error::success();
  return Model::load(Options.ModelPath).takeError();
}

/// The product of a header directive's numbers; 0 if it is absent.
static unsigned valueOf(const ptx::Function &F, StringRef Directive) {
  const ptx::Tokens Words = F.directive(Directive);
  unsigned Product = !Words.empty();
  for (const ptx::Token &Word : Words)
    if (unsigned Factor = 0; !Word.Text.getAsInteger(0, Factor))
      Product *= Factor;
  return Product;
}

static FunctionReport blankReport(const ptx::Module &Source,
                                  const ptx::Function &F,
                                  const HardenOptions &Options,
                                  const BuildContext &Build) {
  FunctionReport Report{F.Name.str(),
                        demangle(F.Name),
                        Build.SourceName,
                        Source.Target.str(),
                        nameOf(Options.Protect).str(),
                        F.IsKernel};
  for (const ptx::Statement &S : F.Body) {
    if (S.Kind != ptx::Statement::Instruction)
      continue;
    ++Report.Instructions;
    const auto I = cantFail(ptx::parseInstruction(S.Words, Source.File));
    if (ptx::opcodeOf(I).Class == ptx::OpClass::Unknown)
      Report.UnknownOpcodes.insert(I.Name.str());
  }
  return Report;
}

/// Whether ptxas lacks an opcode, and has no complaint about any other line.
static bool blamesOnlyUnknownOpcodes(StringRef Complaint,
                                     const ptx::Module &Source) {
  StringSet<> Excused;
  for (const ptx::Function &F : Source.Functions)
    for (const ptx::Statement &S : F.Body)
      if (S.Kind == ptx::Statement::Instruction &&
          ptx::opcodeOf(cantFail(ptx::parseInstruction(S.Words, Source.File)))
                  .Class == ptx::OpClass::Unknown)
        for (const ptx::Token &Word : S.Words)
          Excused.insert(Source.File + ":" + utostr(Word.Line));
  return Complaint.contains("known instruction: '") &&
         all_of(split(Complaint, '\n'), [&](StringRef Line) {
           const auto [Where, Cause] = Line.split(": ptxas error");
           return Cause.empty() || Excused.contains(Where);
         });
}

namespace {

/// One run of the pipeline over a module.
class Pipeline {
public:
  Pipeline(const ptx::Module &Source, const HardenOptions &Options,
           const BuildContext &Build)
      : Source(Source), Options(Options), Build(Build) {
    registerAnalyses(Analyses);
    const std::vector<std::string> Own{"sm_" +
                                       Source.Target.split('_').second.str()};
    for (const std::string &Architecture :
         Build.Architectures.empty() ? Own : Build.Architectures)
      Assemblers.push_back({Build.Ptxas, Architecture, Build.PtxasFlags});
  }

  Expected<Hardened> run() {
    SDC_CHECK(lift());
    SDC_CHECK(assemblePlain());
    if (usesModel(Options.Protect)) {
      SDC_TRY(Loaded, Model::load(Options.ModelPath));
      Predictor = Loaded;
    }
    SDC_CHECK(transform());
    // A separately compiled function has no register limit, and adds its count
    // to that of any kernel that calls it. It can only be measured afterwards.
    if (Assemblers.front().relocatable() && !Plain.empty()) {
      SDC_CHECK(findOversizedFunctions());
      if (!Oversized.empty()) {
        SDC_CHECK(lift());
        SDC_CHECK(transform());
      }
    }
    for (const FunctionReport &Report : Result.Functions)
      for (const std::string &Warning : Report.Warnings)
        Result.Warnings.push_back(Build.SourceName + ": " + Report.Demangled +
                                  ": " + Warning);
    return std::move(Result);
  }

private:
  Error lift() {
    Analyses.clear();
    SDC_TRY(Module, ptx::lift(Source, Context));
    Lifted = std::move(Module);
    Reaches = analyseCalls(*Lifted);
    Result.Functions.clear();
    for (const ptx::Function &F : Source.Functions)
      Result.Functions.push_back(blankReport(Source, F, Options, Build));
    return Error::success();
  }

  Error assemblePlain() {
    for (ptx::Assembler &How : Assemblers) {
      Expected<ptx::Assembled> Built = ptx::assemble(Source, How);
      std::string Complaint = Built ? "" : toString(Built.takeError());
      // PTX that is only to be printed may leave its callees to a later link.
      if (StringRef(Complaint).contains("Unresolved extern") &&
          !How.relocatable()) {
        How.Flags.emplace_back("--compile-only");
        Built = ptx::assemble(Source, How);
        Complaint = Built ? "" : toString(Built.takeError());
      }
      if (Complaint.empty()) {
        Plain.push_back(std::move(*Built));
        continue;
      }
      if (!blamesOnlyUnknownOpcodes(Complaint, Source))
        return fail(Complaint);
      Plain.clear();
      Result.Warnings.push_back(
          "this ptxas cannot assemble the module, so rounding follows its "
          "usual "
          "rules and kernels get the registers of a 1,024-thread block: " +
          StringRef(Complaint).split('\n').first.str());
      break;
    }
    return Error::success();
  }

  bool isWanted(const Function &Kernel) const {
    const std::string Name = demangle(Kernel.getName());
    return (Options.Include.empty() || Regex(Options.Include).match(Name)) &&
           (Options.Exclude.empty() || !Regex(Options.Exclude).match(Name));
  }

  Error transform() {
    constexpr uint64_t ConstantBank = 65536;
    Handler Runtime(
        *Lifted,
        {Build.SourceName, Source.Symbols.contains("__assertfail"),
         !Plain.empty() && Plain.front().ConstantBytes + 256 > ConstantBank});
    DenseMap<const Function *, SmallVector<const Function *>> Kernels;
    for (const Function &F : *Lifted)
      if (isKernel(F))
        for (const Function *Reached : Reaches[&F].Functions)
          Kernels[Reached].push_back(&F);

    SmallPtrSet<const Function *, 8> Changed;
    for (const auto [F, Report] : zip(*Lifted, Result.Functions)) {
      const auto &Callers = Kernels[&F];
      if (Options.Protect == Policy::None) {
        Report.LeftOut["policy is none"] = Report.Instructions;
      } else if (!Callers.empty() && none_of(Callers, [&](const Function *K) {
                   return isWanted(*K);
                 })) {
        Report.LeftOut["excluded by name"] = Report.Instructions;
      } else if (Oversized.contains(F.getName())) {
        Report.LeftOut["too many registers"] = Report.Instructions;
        Report.Warnings.emplace_back(
            "left unprotected: compiled separately, it would need so many "
            "registers that a caller might not link or launch");
      } else {
        SDC_CHECK(protect(F, nameForUsers(F, Callers), Runtime, Report));
        if (Report.Protected)
          Changed.insert(&F);
      }
    }
    return emit(Changed);
  }

  static std::string nameForUsers(const Function &F,
                                  ArrayRef<const Function *> Kernels) {
    if (isKernel(F))
      return demangle(F.getName());
    std::string Name = "device function " + demangle(F.getName());
    for (const auto [Index, Kernel] : enumerate(Kernels.take_front(4)))
      Name += (Index ? " or " : ", called by ") + demangle(Kernel->getName());
    return Kernels.size() > 4 ? Name + " or another" : Name;
  }

  void pin(Function &F, FunctionReport &Report) {
    const auto CodeIn = [&](const ptx::Assembled &Built) {
      return Built.Code.lookup(F.getName());
    };
    const MachineCode Code = Plain.empty() ? MachineCode() : CodeIn(Plain[0]);
    Pinned Done = pinRounding(F, Code.empty() ? nullptr : &Code);
    Analyses.invalidate(F, PreservedAnalyses::none());
    if (Done.Absorbed)
      Report.LeftOut["part of an fma"] = Done.Absorbed;
    if (!Done.UncertainLines.empty())
      Report.Warnings.push_back(
          "may round differently from nvcc's build, which fuses the sum on PTX "
          "line " +
          utostr(Done.UncertainLines.front()) +
          " with a product only on some paths");
    for (size_t Other = 1; Other < Plain.size(); ++Other) {
      const MachineCode Theirs = CodeIn(Plain[Other]);
      if (any_of(Done.Sums, [&](unsigned Sum) {
            return Code.lookup(Sum).Fuses != Theirs.lookup(Sum).Fuses;
          }))
        Report.Warnings.push_back(
            "may round differently from nvcc's build on " +
            Assemblers[Other].Architecture + ", which fuses other sums than " +
            Assemblers[0].Architecture);
    }
  }

  Error protect(Function &F, std::string Name, Handler &Runtime,
                FunctionReport &Report) {
    // The model learnt from PTX as nvcc wrote it, so score before pinning.
    Scores Scored;
    if (Predictor) {
      SDC_TRY(Found, score(Analyses.getResult<FeatureAnalysis>(F), *Predictor,
                           Options.Tolerance));
      Scored = std::move(Found);
    }
    pin(F, Report);
    const Dataflow &Flow = Analyses.getResult<DataflowAnalysis>(F);
    const auto Eligible = eligibilityOf(F, Analyses, Options.AnyLoadMayRace);
    const Chosen Selected = plan(Flow, Eligible, Scored, Options);
    account(Flow, Eligible, Selected, Report);
    if (Report.Protected)
      duplicate(
          F, Analyses, Eligible, Selected, Runtime,
          {std::move(Name),
           any_of(drop_begin(Reaches[&F].Functions),
                  [&](Function *Callee) { return Reaches[Callee].Exits; }),
           Options.NaiveCopies});
    else if (isKernel(F) && Reaches[&F].Stores &&
             Reaches[&F].Functions.size() == 1)
      Report.Warnings.push_back("left unprotected: the policy " +
                                Report.Policy +
                                " chose none of its instructions");
    Analyses.clear();
    return Error::success();
  }

  /// Counts each instruction of the source once, as protected or with a reason.
  static void account(const Dataflow &Flow, ArrayRef<Eligibility> Eligible,
                      const Chosen &Selected, FunctionReport &Report) {
    DenseMap<unsigned, StringRef> Reasons;
    for (const auto [Index, N] : enumerate(Flow.Nodes))
      if (N.Op)
        Reasons[ptx::siteOf(*N.I)->Index] = Selected[Index] ? ""
                                            : Eligible[Index].Obstacle.empty()
                                                ? "not worth its cost"
                                                : Eligible[Index].Obstacle;
    unsigned Rest = Report.Instructions - Reasons.size();
    for (const auto &[Reason, Count] : Report.LeftOut)
      Rest -= Count;
    if (Rest)
      Report.LeftOut["branch or dead code"] = Rest;
    for (const auto &[Index, Reason] : Reasons)
      ++(Reason.empty() ? Report.Protected : Report.LeftOut[Reason.str()]);
  }

  unsigned limitFor(const ptx::Function &Kernel, const Reach &Whole,
                    unsigned PlainRegisters) const {
    RegisterFacts Facts{
        PlainRegisters,
        std::max(valueOf(Kernel, ".maxntid"), valueOf(Kernel, ".reqntid")),
        valueOf(Kernel, ".maxnreg"), Whole.NeedsItsOccupancy};
    // Our `.maxnreg` would silently override these limits of the user's.
    if (const unsigned Blocks = valueOf(Kernel, ".minnctapersm"))
      Facts.MostThreads *= Blocks;
    if (!Facts.UserLimit && !Facts.MostThreads)
      Facts.UserLimit = Assemblers.front().registerLimit();
    return registerLimit(Facts);
  }

  Error emit(const SmallPtrSetImpl<const Function *> &Changed) {
    StringMap<unsigned> Limits;
    SmallVector<Function *> Untouched;
    for (const auto [F, Parsed, Report] :
         zip(*Lifted, Source.Functions, Result.Functions)) {
      for (const ptx::Assembled &Built : Plain)
        if (const unsigned Count = Built.Registers.lookup(Parsed.Name))
          Report.PlainRegisters = Report.PlainRegisters
                                      ? std::min(Report.PlainRegisters, Count)
                                      : Count;
      const Reach &Whole = Reaches[&F];
      if (Parsed.IsKernel && any_of(Whole.Functions, [&](Function *Reached) {
            return Changed.contains(Reached);
          }))
        Limits[Parsed.Name] = Report.RegisterLimit =
            limitFor(Parsed, Whole, Report.PlainRegisters);
      if (Options.Protect != Policy::None && !Changed.contains(&F))
        Untouched.push_back(&F);
    }
    for (Function *F : Untouched)
      F->eraseFromParent();
    SDC_TRY(Text, ptx::emit(Source, *Lifted, Limits));
    Result.Ptx = std::move(Text);
    return Error::success();
  }

  Error findOversizedFunctions() {
    SDC_TRY(Emitted, ptx::parse(Result.Ptx, Source.File + " (hardened)"));
    SDC_TRY(Built, ptx::assemble(Emitted, Assemblers.front()));
    for (const FunctionReport &Report : Result.Functions)
      if (!Report.IsKernel && Report.Protected &&
          Built.Registers.lookup(Report.Name) >
              registerLimit({Report.PlainRegisters}))
        Oversized.insert(Report.Name);
    return Error::success();
  }

  const ptx::Module &Source;
  const HardenOptions &Options;
  const BuildContext &Build;
  std::vector<ptx::Assembler> Assemblers;
  /// One for each assembler, or none.
  std::vector<ptx::Assembled> Plain;
  std::optional<Model> Predictor;
  LLVMContext Context;
  std::unique_ptr<Module> Lifted;
  FunctionAnalysisManager Analyses;
  DenseMap<const Function *, Reach> Reaches;
  StringSet<> Oversized;
  Hardened Result;
};

} // namespace

Expected<Hardened> harden(StringRef Ptx, const HardenOptions &Options,
                          const BuildContext &Build) {
  SDC_CHECK(validate(Options));
  SDC_TRY(Source, ptx::parse(Ptx, Build.PtxName));
  if (Source.Symbols.contains(SDCOPT_HANDLER_SYMBOL))
    return Hardened{Ptx.str(),
                    {},
                    {Build.PtxName + ": hardened already, and left as it is"}};
  return Pipeline(Source, Options, Build).run();
}

} // namespace sdc
