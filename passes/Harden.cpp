#include "passes/Harden.h"

#include "passes/Accounting.h"
#include "passes/Calls.h"
#include "passes/Duplication.h"

#include "passes/Mark.h"
#include "passes/Occupancy.h"
#include "passes/PlainBuild.h"
#include "passes/Plan.h"
#include "passes/Profile.h"
#include "passes/PureCalls.h"
#include "passes/Registers.h"
#include "ptx/Emitter.h"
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
    SDC_TRY(Built, PlainBuild::run(Source, Build, Result.Warnings));
    Plain = std::move(Built);
    // Only where every caller is sure to be hardened, and so to repeat its
    // calls.
    if (Options.Protect == Policy::Full && Exempt.empty() &&
        Options.Include.empty() && Options.Exclude.empty() &&
        !Plain.Assemblers.front().relocatable())
      findPureFunctions(Source, *Lifted, Reaches, Analyses);
    if (usesModel(Options.Protect) ||
        (Options.Protect == Policy::Full && !Options.ReportPath.empty())) {
      SDC_TRY(Loaded, Model::load(Options.ModelPath));
      Predictor = Loaded;
    }
    SDC_CHECK(transform());
    // A separately compiled function has no register limit, and adds its count
    // to that of any kernel that calls it. It can only be measured afterwards.
    if (Plain.Assemblers.front().relocatable() && !Plain.Results.empty()) {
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
    addMark(Result.Ptx, Source, Result.Functions);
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

  Error transform() {
    Handler Runtime(*Lifted,
                    {Build.SourceName, Source.Symbols.contains("__assertfail"),
                     Plain.constantRoom()});
    DenseMap<const Function *, SmallVector<const Function *>> Kernels;
    for (const Function &F : *Lifted)
      if (isKernel(F))
        for (const Function *Reached : Reaches[&F].Functions)
          Kernels[Reached].push_back(&F);

    SmallPtrSet<const Function *, 8> Changed;
    for (const auto [F, Parsed, Report] :
         zip(*Lifted, Source.Functions, Result.Functions)) {
      const auto &Callers = Kernels[&F];
      if (Options.Protect != Policy::None && loopsOnItsOwn(F, Analyses))
        Looping.insert(F.getName());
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
      } else if (Oversized.contains(F.getName())) {
        Report.LeftOut["too many registers"] = Report.Instructions;
        Report.Warnings.emplace_back(
            "left unprotected: compiled separately, it would need so many "
            "registers that a caller might not link or launch");
      } else {
        SDC_CHECK(protect(F, Lines.of(Parsed), nameForUsers(F, Callers),
                          Runtime, Report));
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
    Plain.pin(F, Report);
    Analyses.invalidate(F, PreservedAnalyses::none());
    const Dataflow &Flow = Analyses.getResult<DataflowAnalysis>(F);
    const auto Eligible = eligibilityOf(F, Analyses, Options.AnyLoadMayRace);
    const auto &Accesses = Analyses.getResult<MemoryAnalysis>(F);
    const std::vector<Work> Works = workOf(Flow, Accesses, Plain.codeOf(F));

    const auto [Selected, Predicted] =
        plan(Flow, Eligible, Scored, Works, TimeModel(Flow, Accesses, Works),
             Options);
    account(Flow, Eligible, Selected, Report);
    const double Reached = Options.Protect == Policy::Severe
                               ? Predicted.SevereCoverage
                               : Predicted.Coverage;
    if (Options.Coverage > Reached + 0.005)
      Report.Warnings.push_back(
          formatv("no more than a predicted coverage of {0:F2} can be reached",
                  Reached));
    if (!Options.ReportPath.empty()) {
      Report.Predicted = Predicted;
      Report.Decisions =
          explain(Flow, Eligible, Selected, Scored, Origins, Options.Tolerance);
    }
    if (Report.Protected)
      duplicate(
          F, Analyses, Eligible, Selected, Runtime,
          {std::move(Name),
           any_of(drop_begin(Reaches[&F].Functions),
                  [&](Function *Callee) { return Reaches[Callee].Exits; }),
           Options.CheckBeforeStores, ownLines(Origins), Options.NaiveCopies,
           Options.Protect == Policy::Full});
    else if (isKernel(F) && Reaches[&F].Stores &&
             Reaches[&F].Functions.size() == 1)
      Report.Warnings.push_back("left unprotected: the policy " +
                                Report.Policy +
                                " chose none of its instructions");
    Analyses.clear();
    return Error::success();
  }

  Error emit(const SmallPtrSetImpl<const Function *> &Changed) {
    StringMap<unsigned> Limits;
    SmallVector<Function *> Untouched;
    SmallVector<StringRef> Brief;
    for (const auto [F, Parsed, Report] :
         zip(*Lifted, Source.Functions, Result.Functions)) {
      Report.PlainRegisters = Plain.registersOf(Parsed.Name);
      const Reach &Whole = Reaches[&F];
      if (Parsed.IsKernel && any_of(Whole.Functions, [&](Function *Reached) {
            return Changed.contains(Reached);
          })) {
        if (none_of(Whole.Functions, [&](Function *Reached) {
              return Looping.contains(Reached->getName());
            }))
          Brief.push_back(Parsed.Name);
        Limits[Parsed.Name] = registerLimit(withDirectives(
            Parsed, {.Plain = Report.PlainRegisters,
                     .UserLimit = Plain.Assemblers.front().registerLimit(),
                     .KeepOccupancy = Whole.NeedsItsOccupancy}));
      }
      if (Options.Protect != Policy::None && !Changed.contains(&F))
        Untouched.push_back(&F);
    }
    for (Function *F : Untouched)
      F->eraseFromParent();
    SDC_TRY(Text, ptx::emit(Source, *Lifted, Limits));
    Result.Ptx = std::move(Text);
    SDC_CHECK(lowerLimits(Brief, Plain, Limits, Result.Ptx));
    for (FunctionReport &Report : Result.Functions)
      Report.RegisterLimit = Limits.lookup(Report.Name);
    return Error::success();
  }

  Error findOversizedFunctions() {
    SDC_TRY(Emitted, ptx::parse(Result.Ptx, Source.File + " (hardened)"));
    SDC_TRY(Built, ptx::assemble(Emitted, Plain.Assemblers.front()));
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
  const StringSet<> Exempt = exemptFunctions(Source);
  const ptx::SourceLines Lines;
  PlainBuild Plain;
  std::optional<Model> Predictor;
  LLVMContext Context;
  std::unique_ptr<Module> Lifted;
  FunctionAnalysisManager Analyses;
  DenseMap<const Function *, Reach> Reaches;
  StringSet<> Oversized, Looping;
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
  if (Source.Symbols.contains(SDCOPT_HANDLER_SYMBOL))
    return Hardened{Ptx.str(),
                    {},
                    {Build.PtxName + ": hardened already, and left as it is"}};
  if (Options.Protect != Policy::None)
    SDC_CHECK(refuseOldTarget(Source, Build.SourceName));
  return Pipeline(Source, Options, Build).run();
}

} // namespace sdc
