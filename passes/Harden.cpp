#include "passes/Harden.h"

#include "passes/Accounting.h"
#include "passes/Approximations.h"
#include "passes/Calls.h"
#include "passes/Duplication.h"
#include "passes/Exchanges.h"
#include "passes/Mark.h"
#include "passes/Misfits.h"
#include "passes/Occupancy.h"
#include "passes/PlainBuild.h"
#include "passes/Plan.h"
#include "passes/Profile.h"
#include "passes/PureCalls.h"
#include "passes/Registers.h"
#include "passes/Waiting.h"
#include "ptx/Emitter.h"
#include "ptx/Gpus.h"
#include "ptx/Lifter.h"
#include "runtime/Mailbox.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace sdc {

Error validate(const HardenOptions &Options) {
  if (Options.Coverage && !usesModel(Options.Protect))
    return fail("a coverage applies to the policies sdc and severe, not to " +
                nameOf(Options.Protect));
  if (Options.Budget && !usesModel(Options.Protect))
    return fail("a budget applies to the policies sdc and severe, not to " +
                nameOf(Options.Protect));
  if (Options.Budget && Options.Coverage)
    return fail("give a coverage or a budget, not both");
  if (!Options.ProfilePath.empty())
    SDC_CHECK(Profile::load(Options.ProfilePath).takeError());
  if (Options.ModelPath.empty())
    return Error::success();
  return Model::load(Options.ModelPath).takeError();
}

std::optional<std::string>
warnOfUnmatchedInclude(const HardenOptions &Options,
                       ArrayRef<FunctionReport> Functions) {
  if (Options.Include.empty() || Options.Protect == Policy::None)
    return std::nullopt;
  const Regex Wanted(Options.Include);
  const auto Kernels = make_filter_range(
      Functions, [](const FunctionReport &F) { return F.IsKernel; });
  if (Kernels.empty() || any_of(Kernels, [&](const FunctionReport &F) {
        return Wanted.match(F.Demangled);
      }))
    return std::nullopt;
  return Kernels.begin()->Source +
         ": no kernel is protected, since the pattern to include, " +
         Options.Include + ", matches no name such as " +
         Kernels.begin()->Demangled;
}

namespace {

/// One run of the pipeline over a module.
class Pipeline {
public:
  Pipeline(const ptx::Module &Source, const HardenOptions &Options,
           const BuildContext &Build)
      : Source(Source), Options(Options), Build(Build), Lines(Source) {
    registerAnalyses(Analyses);
  }

  Expected<Hardened> run() {
    SDC_CHECK(lift());
    SDC_TRY(Built,
            PlainBuild::run(Source, Build,
                            any_of(make_second_range(Reaches),
                                   [](const Reach &R) { return R.Recurses; }),
                            Result.Warnings));
    Plain = std::move(Built);
    Handling = {Build.SourceName, &Source.Symbols, Plain.constantRoom()};
    if (Plain.relocatable() && Source.Version >= ptx::LocalLimitsVersion)
      Handling.Registers = FewestRegisters;
    Handling.Inline = Plain.relocatable() && !Handling.Registers;
    for (;;) {
      SDC_CHECK(transform());
      if (Changed.empty())
        break;
      if (Found.empty()) {
        SDC_CHECK(keepCubins());
        break;
      }
      Retrying = true;
      SDC_CHECK(giveWay(Found));
      SDC_CHECK(lift());
    }
    for (const FunctionReport &Report : Result.Functions)
      for (const std::string &Warning : Report.Warnings)
        Result.Warnings.push_back(Build.SourceName + ": " + Report.Demangled +
                                  ": " + Warning);
    if (Options.Strict && !Shortfalls.empty())
      return fail(join(Shortfalls, "\n"));
    return std::move(Result);
  }

private:
  Error lift() {
    Analyses.clear();
    SDC_TRY(Module, ptx::lift(Source, Context));
    Lifted = std::move(Module);
    if (!Options.ProfilePath.empty())
      SDC_CHECK(applyProfile(Options.ProfilePath, Source, *Lifted));
    Reaches = analyseCalls(*Lifted);
    Result.Functions.clear();
    for (const ptx::Function &F : Source.Functions)
      Result.Functions.push_back(blankReport(Source, F, Options, Build));
    return Error::success();
  }

  bool isWanted(const Function &Kernel) const {
    const std::string Name = demangle(Kernel.getName());
    return !Exempt.contains(Kernel.getName()) &&
           (Options.Include.empty() || Regex(Options.Include).match(Name)) &&
           (Options.Exclude.empty() || !Regex(Options.Exclude).match(Name));
  }

  void fallShort(FunctionReport &Report, const std::string &Text) {
    Report.Warnings.push_back(Text);
    Shortfalls.push_back(Build.SourceName + ": " + Report.Demangled + ": " +
                         Text);
  }

  Error keepCubins() {
    if (Plain.Results.empty())
      return Error::success();
    SDC_TRY(Runs, Ptxas.of(Result.Ptx));
    for (const auto [Run, How] : zip(Runs, Plain.Assemblers))
      // Messages, and the line information of relocatable code, name the input.
      if (How.Flags == Build.PtxasFlags &&
          !StringRef(Run.Messages).contains(Run.Path) &&
          !(How.relocatable() &&
            How.has({"lineinfo", "generate-line-info", "g", "device-debug"})))
        Result.Cubins[How.Architecture] = {Run.Image, Run.Messages};
    return Error::success();
  }

  Error giveWay(Misfits &Found) {
    if ((Found.contains("") || Found.contains(SDCOPT_HANDLER_SYMBOL)) &&
        Handling.Ending != LastResort::Trap) {
      if (Found.contains("") || Handling.Inline)
        Handling.Ending = Handling.Ending == LastResort::Assert
                              ? LastResort::Print
                              : LastResort::Trap;
      Handling.Inline |= Found.contains(SDCOPT_HANDLER_SYMBOL) ||
                         Handling.Ending == LastResort::Trap;
      return Error::success();
    }
    if (Found.contains("")) {
      std::vector<StringRef> Kernels;
      for (const ptx::Function &F : Source.Functions)
        if (F.IsKernel && Asked.Registers.contains(F.Name))
          Kernels.push_back(F.Name);
      SDC_TRY(Refused, refusedKernels(Result.Ptx, Kernels, Ptxas));
      for (const StringRef Kernel : Refused)
        Found[Kernel.str()] = Found[""];
    }
    StringMap<std::string> Culprits;
    for (const auto &[Name, Cause] : Found)
      if (Changed.contains(Name))
        Culprits[Name] = Cause;
      else
        for (const StringRef Callee : Callees.lookup(Name))
          if (Changed.contains(Callee))
            Culprits[Callee] = Cause;
    if (Culprits.empty())
      for (const StringRef Name : Changed.keys())
        Culprits[Name] = Found.begin()->second;
    for (const auto &[Name, Cause] : Culprits) {
      auto &[Step, First] = Restrained[Name];
      if (!Step++)
        First = Cause;
    }
    return Error::success();
  }

  Error transform() {
    Changed.clear();
    Vouched.clear();
    Shortfalls.clear();
    if (Options.Protect != Policy::None) {
      findConstantArguments(*Lifted, Analyses);
      keepExchangesInStep(*Lifted, Reaches, Plain.relocatable());
    }
    // Only where every caller is sure to be hardened, and so to repeat its
    // calls.
    if (Options.Protect == Policy::Full && Exempt.empty() &&
        Options.Include.empty() && Options.Exclude.empty() &&
        !Plain.relocatable() && Restrained.empty())
      findPureFunctions(Source, *Lifted, Reaches, Analyses,
                        Options.AnyLoadMayRace);
    if (!Predictor &&
        (usesModel(Options.Protect) || !Restrained.empty() ||
         (Options.Protect == Policy::Full && !Options.ReportPath.empty()))) {
      SDC_TRY(Loaded, Model::load(Options.ModelPath));
      Predictor = Loaded;
    }
    for (Function &F : *Lifted)
      if (Reaches[&F].UsesWarpGroups || Reaches[&F].SetsRegisterCount)
        for (Function *Reached : Reaches[&F].Functions)
          Reached->addFnAttr(NoCallsAttribute);
    Handler Runtime(*Lifted, Handling);
    DenseMap<const Function *, SmallVector<const Function *>> Kernels;
    for (const Function &F : *Lifted)
      if (isKernel(F))
        for (const Function *Reached : Reaches[&F].Functions)
          Kernels[Reached].push_back(&F);

    for (const auto [F, Parsed, Report] :
         zip(*Lifted, Source.Functions, Result.Functions)) {
      const auto &Callers = Kernels[&F];
      if (Options.Protect != Policy::None && loopsOnItsOwn(F, Analyses))
        Looping.insert(F.getName());
      if (Options.Protect != Policy::None)
        Polls[F.getName()] = pollingOf(F, Analyses);
      if (Options.Protect == Policy::None) {
        Report.LeftOut[NoPolicyReason] = Report.Instructions;
      } else if (Exempt.contains(F.getName())) {
        Report.LeftOut[ExemptReason] = Report.Instructions;
      } else if (!Callers.empty() && none_of(Callers, [&](const Function *K) {
                   return isWanted(*K);
                 })) {
        Report.LeftOut[ExcludedReason] = Report.Instructions;
      } else if (F.hasFnAttribute(CalledTwiceAttribute)) {
        accountForSecondCall(Report);
        Vouched.insert(F.getName());
      } else if (const auto [Step, Cause] = Restrained.lookup(F.getName());
                 Step == std::size(Efforts)) {
        Report.LeftOut["does not fit"] = Report.Instructions;
        fallShort(Report, "left unprotected, since with checks " + Cause);
      } else {
        SDC_CHECK(protect(F, Lines.of(Parsed), nameForUsers(F, Callers),
                          Runtime, Report));
        if (Report.Protected)
          Changed.insert(F.getName());
      }
    }
    return emit();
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

  /// The handler names only the source file, so other files' lines are left
  /// out.
  std::vector<unsigned> ownLines(ArrayRef<ptx::Origin> Origins) const {
    std::vector<unsigned> Own;
    for (const ptx::Origin &From : Origins)
      Own.push_back(sys::path::filename(From.Outer.File) ==
                            sys::path::filename(Build.SourceName)
                        ? From.Outer.Line
                        : 0);
    return Own;
  }

  Error protect(Function &F, ArrayRef<ptx::Origin> Origins, std::string Name,
                Handler &Runtime, FunctionReport &Report) {
    // The model learnt from PTX as nvcc wrote it, so score before pinning.
    Scores Scored;
    if (Predictor) {
      SDC_TRY(Found, score(Analyses.getResult<FeatureAnalysis>(F), *Predictor));
      Scored = std::move(Found);
    }
    Plain.pin(F, Analyses, Report);
    Analyses.invalidate(F, PreservedAnalyses::none());
    const Dataflow &Flow = Analyses.getResult<DataflowAnalysis>(F);
    if (F.hasFnAttribute(NoCallsAttribute) && Plain.relocatable())
      for (const Dataflow::Node &N : Flow.Nodes)
        if (N.is(ptx::OpClass::SpecialRegister))
          forbidTwin(*N.I, "a second read needs a call");
    const auto [Step, Cause] = Restrained.lookup(F.getName());
    const auto Eligible = eligibilityOf(F, Analyses, Options.AnyLoadMayRace);
    const auto &Accesses = Analyses.getResult<MemoryAnalysis>(F);
    const std::vector<Work> Works = workOf(Flow, Accesses, Plain.codeOf(F));

    const auto [Selected, Predicted] =
        plan(Flow, Eligible, Scored, Works, TimeModel(Flow, Accesses, Works),
             Options, Efforts[Step]);
    account(Flow, Eligible, Selected, Report);
    const double Reached = Options.Protect == Policy::Severe
                               ? Predicted.SevereCoverage
                               : Predicted.Coverage;
    if (Step)
      fallShort(Report, formatv("protected less, to a predicted coverage of "
                                "{0:F2}, since with more checks {1}",
                                Reached, Cause));
    else if (Options.Coverage > Reached + 0.005)
      fallShort(
          Report,
          formatv("no more than a predicted coverage of {0:F2} can be reached",
                  Reached));
    const bool Silent = F.hasFnAttribute(NoCallsAttribute) ||
                        Handling.Ending == LastResort::Trap;
    if (Report.Protected && Silent && !Build.HasRuntime)
      Report.Warnings.emplace_back(
          "ptxas allows it no call to print, so without the host runtime a "
          "failed check shows only as a trap (cudaErrorLaunchFailure)");
    if ((Silent || Handling.Inline) && !Plain.relocatable())
      Vouched.insert(F.getName());
    if (!Options.ReportPath.empty()) {
      Report.Predicted = Predicted;
      Report.Decisions =
          explain(Flow, Eligible, Selected, Scored, Origins, Options.Tolerance);
    }
    if (Report.Protected)
      duplicate(F, Analyses, Eligible, Selected, Runtime,
                {std::move(Name), Options.CheckBeforeStores, ownLines(Origins),
                 Options.NaiveCopies, Options.Protect == Policy::Full});
    else if (isKernel(F) && Reaches[&F].Stores &&
             Reaches[&F].Functions.size() == 1)
      fallShort(Report, "left unprotected: the policy " + Report.Policy +
                            " chose none of its instructions");
    Analyses.clear();
    return Error::success();
  }

  bool mayWaitForBlocks(const Reach &Whole) const {
    const auto Any = [&](bool Polling::*Trait) {
      return any_of(Whole.Functions, [&](Function *F) {
        return Polls.lookup(F->getName()).*Trait;
      });
    };
    const bool CalleeReads =
        any_of(drop_begin(Whole.Functions),
               [&](Function *F) { return Polls.lookup(F->getName()).Reads; });
    return Whole.SynchronisesGrid || Any(&Polling::Waits) ||
           (CalleeReads && Any(&Polling::CallsInLoop)) ||
           (Whole.CallsOutside && Plain.relocatable());
  }

  Error emit() {
    ptx::RegisterLimits Limits;
    SmallVector<Function *> Untouched;
    SmallVector<StringRef> Brief;
    Asked = {};
    unsigned MostWarps = 0;
    for (const ptx::Assembler &How : Plain.Assemblers)
      MostWarps = std::max(
          MostWarps,
          ptx::mostWarpsUnder(How.Architecture,
                              Build.ShipsPtx || Build.Architectures.empty()));
    const bool HasLocalLimits = Source.Version >= ptx::LocalLimitsVersion;
    for (const auto [F, Parsed, Report] :
         zip(*Lifted, Source.Functions, Result.Functions)) {
      Report.PlainRegisters = Plain.registersOf(Parsed.Name);
      const Reach &Whole = Reaches[&F];
      auto &Names = Callees[Parsed.Name] = {};
      for (const Function *Reached : Whole.Functions)
        Names.push_back(Reached->getName().str());
      if (Whole.Recurses && Changed.contains(Parsed.Name))
        Asked.Recursive.push_back(Parsed.Name);
      if (Parsed.IsKernel && any_of(Names, [&](StringRef Name) {
            return Changed.contains(Name);
          })) {
        const RegisterFacts Facts = withDirectives(
            Parsed, {.Plain = Report.PlainRegisters,
                     .UserLimit = Plain.Assemblers.front().registerLimit(),
                     .KeepOccupancy =
                         Whole.SetsRegisterCount || mayWaitForBlocks(Whole),
                     .MostWarps = MostWarps});
        const unsigned Limit = Asked.Registers[Parsed.Name] =
            registerLimit(Facts);
        // A limit would bind callees that are compiled apart, and could switch
        // on a `setmaxnreg` that ptxas has ignored.
        const bool Links =
            Plain.relocatable() && (Whole.CallsOutside || Names.size() > 1);
        if (!Whole.SetsRegisterCount &&
            (!Links ||
             (HasLocalLimits && Parsed.directive(".maxnreg").empty()))) {
          Limits[Parsed.Name] = {Limit, Links};
          if (none_of(Whole.Functions,
                      [&](Function *Reached) {
                        return Reaches[Reached].Recurses;
                      }) &&
              none_of(Names,
                      [&](StringRef Name) { return Looping.contains(Name); }))
            Brief.push_back(Parsed.Name);
        }
      } else if (Changed.contains(Parsed.Name) && Plain.relocatable() &&
                 Report.PlainRegisters) {
        // A caller in another module may allow not one more.
        const unsigned Limit = Asked.Registers[Parsed.Name] =
            std::max(Report.PlainRegisters, FewestRegisters);
        if (HasLocalLimits)
          Limits[Parsed.Name] = {Limit, true};
      }
      if (Options.Protect != Policy::None && !Changed.contains(Parsed.Name))
        Untouched.push_back(&F);
    }
    for (Function *F : Untouched)
      F->eraseFromParent();
    SDC_TRY(Bodies, ptx::Emitted::create(Source, *Lifted));
    const auto Text = [&](const ptx::RegisterLimits &Under) {
      std::string Ptx = Bodies.text(Under);
      addMark(Ptx, Source, Result.Functions, Vouched);
      return Ptx;
    };
    // Lowering costs runs of ptxas, which a misfit would waste.
    Found.clear();
    if (!Changed.empty() && (Retrying || !Asked.Recursive.empty()))
      SDC_CHECK(findMisfits(Source, Text(Limits), Plain, Asked, Ptxas)
                    .moveInto(Found));
    if (Found.empty())
      SDC_CHECK(lowerLimits(Brief, Plain, Ptxas, Text, Limits));
    Result.Ptx = Text(Limits);
    if (!Changed.empty() && Found.empty())
      SDC_CHECK(
          findMisfits(Source, Result.Ptx, Plain, Asked, Ptxas).moveInto(Found));
    for (FunctionReport &Report : Result.Functions)
      Report.RegisterLimit = Limits.lookup(Report.Name).Count;
    return Error::success();
  }

  static constexpr unsigned FewestRegisters = 24;
  static constexpr double Efforts[] = {1, 0.6, 0.25};

  const ptx::Module &Source;
  const HardenOptions &Options;
  const BuildContext &Build;
  const StringSet<> Exempt = exemptFunctions(Source);
  const ptx::SourceLines Lines;
  PlainBuild Plain;
  std::optional<Model> Predictor;
  LLVMContext Context;
  std::unique_ptr<Module> Lifted;
  FunctionAnalysisManager Analyses;
  DenseMap<const Function *, Reach> Reaches;
  StringSet<> Looping, Changed, Vouched;
  StringMap<Polling> Polls;
  StringMap<std::vector<std::string>> Callees;
  StringMap<std::pair<unsigned, std::string>> Restrained;
  std::vector<std::string> Shortfalls;
  HandlerOptions Handling;
  Demands Asked;
  Misfits Found;
  bool Retrying = false;
  Trials Ptxas{Plain};
  Hardened Result;
};

} // namespace

// Before sm_70, machine code has another encoding, and the handler cannot
// sleep.
static Error refuseOldTarget(const ptx::Module &Source, StringRef File) {
  constexpr unsigned Oldest = 70;
  const unsigned Target = ptx::generationOf(Source.Target);
  // CMake's probes of the compiler have no device code, and name no target.
  if (Source.Functions.empty() || !Target || Target >= Oldest)
    return Error::success();
  return fail(File + ": code for sm_" + Twine(Target) +
              " cannot be hardened; build only for sm_75 or newer, as with "
              "-arch=sm_90 (CUDA 12's default is sm_52)");
}

Expected<Hardened> harden(StringRef Ptx, const HardenOptions &Options,
                          const BuildContext &Build) {
  SDC_CHECK(validate(Options));
  SDC_TRY(Source, ptx::parse(Ptx, Build.PtxName));
  if (Source.Symbols.contains(SDCOPT_MAILBOX_SYMBOL))
    return Hardened{Ptx.str(),
                    {},
                    {Build.PtxName + ": hardened already, and left as it is"}};
  if (Options.Protect != Policy::None)
    SDC_CHECK(refuseOldTarget(Source, Build.SourceName));
  return Pipeline(Source, Options, Build).run();
}

} // namespace sdc
