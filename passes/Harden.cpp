#include "passes/Harden.h"

#include "passes/Pipeline.h"
#include "passes/schemes/Versions.h"
#include "ptx/Lifter.h"
#include "runtime/Mailbox.h"

#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace sdc {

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

static Error refuseOldTarget(const ptx::Module &Source, StringRef File) {
  const unsigned Target = ptx::generationOf(Source.Target);
  // CMake's probes of the compiler have no device code, and name no target.
  if (Source.Functions.empty() || !Target || Target >= ptx::OldestGeneration)
    return Error::success();
  return fail(File + ": code for sm_" + Twine(Target) +
              " cannot be hardened; build only for sm_75 or newer, as with "
              "-arch=sm_90 (CUDA 12's default is sm_52)");
}

static void keepCubins(Session &S, Hardened &Result) {
  for (const auto [Run, How] :
       zip(S.trials().lastOf(Result.WithVersions), S.plain().Assemblers))
    // Messages, and the line information of relocatable code, name the input.
    if (How.Flags == S.Build.PtxasFlags &&
        !StringRef(Run.Messages).contains(Run.Path) &&
        !(How.relocatable() &&
          How.has({"lineinfo", "generate-line-info", "g", "device-debug"})))
      Result.Cubins[How.Architecture] = {Run.Image, Run.Messages};
}

static Expected<Hardened> runPipeline(Module &Lifted, Session &S) {
  FunctionAnalysisManager OfFunctions;
  ModuleAnalysisManager OfModule;
  registerHardeningAnalyses(OfFunctions);
  registerHardeningAnalyses(OfModule);
  OfModule.registerPass([] { return PassInstrumentationAnalysis(); });
  OfModule.registerPass(
      [&] { return FunctionAnalysisManagerModuleProxy(OfFunctions); });

  PassMaker Maker(S);
  Maker.AfterPass = [&](StringRef Name, Module &M) {
    if (is_contained(S.Options.PrintAfter, Name))
      errs() << "; After " << Name << '\n' << M;
  };
  ModulePassManager Passes;
  Maker.add(Passes, HardeningPipeline);
  Passes.run(Lifted, OfModule);
  SDC_CHECK(Maker.takeFailure());

  Hardened Result{.Warnings = std::move(S.Warnings)};
  SDC_CHECK(S.emit(ptx::Copies::Omit).moveInto(Result.Ptx));
  SDC_CHECK(S.emit().moveInto(Result.WithVersions));
  Result.Kernels = describeKernels(Lifted, S);
  for (const ptx::Function &F : S.source().Functions)
    Result.Functions.push_back(std::move(S.Reports[F.Name.str()]));
  keepCubins(S, Result);
  return Result;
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
  LLVMContext Context;
  SDC_TRY(Lifted, ptx::lift(Source, Context));
  Session S(Options, Build);
  S.adopt(std::move(Source));
  return runPipeline(*Lifted, S);
}

} // namespace sdc
