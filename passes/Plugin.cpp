// The passes for `opt`, to run on the output of `sdctool lift`:
//
//   opt -load-pass-plugin=libSdcPasses.so -passes=sdc-harden -sdc-policy=full
#include "passes/Pipeline.h"
#include "passes/proneness/Features.h"
#include "passes/schemes/twin/Duplication.h"
#include "support/Files.h"

#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"

#include <deque>

using namespace llvm;
using namespace sdc;

namespace {

struct FeaturePrinter : PassInfoMixin<FeaturePrinter> {
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    const FunctionFeatures &Found = Analyses.getResult<FeatureAnalysis>(F);
    for (const auto [Mnemonic, Row] : zip(Found.Mnemonics, Found.Rows)) {
      errs() << F.getName() << ' ' << Mnemonic;
      for (const auto [Name, Value] : zip(FeatureNames, Row.Values))
        errs() << ' ' << Name << '=' << static_cast<int>(Value);
      errs() << '\n';
    }
    return PreservedAnalyses::all();
  }
};

/// Duplicates all that can be duplicated, with no word from ptxas or the model.
struct DuplicateAll : PassInfoMixin<DuplicateAll> {
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &Outer) {
    FunctionAnalysisManager &Analyses =
        Outer.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    Handler Runtime(M, {M.getSourceFileName()});
    for (Function &F : M) {
      for (const Dataflow::Node &N :
           Analyses.getResult<DataflowAnalysis>(F).Nodes)
        requestTwin(*N.I);
      duplicate(F, Analyses, eligibilityOf(F, Analyses, {}), Runtime,
                {F.getName().str()});
    }
    return PreservedAnalyses::none();
  }
};

[[noreturn]] void stop(Error Problem) {
  reportFatalUsageError(std::move(Problem));
}

/// sdcopt's flags as options of `opt`, and the one session that they set up.
class Plugin {
public:
  Plugin() {
    for (const HardenFlag &Flag : hardenFlags())
      addOption(Flag.Name, Flag.Help, Flag.Placeholder.empty(),
                [this, &Flag](const std::string &Value) {
                  if (Error Problem = Flag.Apply(S.Options, Value))
                    stop(fail("-sdc-" + Flag.Name + ": " +
                              toString(std::move(Problem))));
                });
    addOption("arch", "The GPU to assemble for", false,
              [this](const std::string &Value) {
                S.Build.Architectures.push_back(Value);
              });
    addOption("has-runtime", "The host runtime will choose among versions",
              true, [this](const std::string &) { S.Build.HasRuntime = true; });
    addOption("ptxas", "The ptxas that will assemble it", false,
              [this](const std::string &Value) { S.Build.Ptxas = Value; });
    addOption("ptxas-flag", "A flag that ptxas will get", false,
              [this](const std::string &Value) {
                S.Build.PtxasFlags.push_back(Value);
              });
  }

  void connect(PassBuilder &Builder) {
    Builder.registerAnalysisRegistrationCallback(
        [](FunctionAnalysisManager &Analyses) {
          registerHardeningAnalyses(Analyses);
        });
    Builder.registerAnalysisRegistrationCallback(
        [](ModuleAnalysisManager &Analyses) {
          registerHardeningAnalyses(Analyses);
        });
    if (PassInstrumentationCallbacks *Callbacks =
            Builder.getPassInstrumentationCallbacks())
      for (const StringRef Name : passNames())
        Callbacks->addClassToPassName(Name, Name);
    if (Error Problem = validate(S.Options))
      stop(std::move(Problem));

    Maker.emplace(S, [&Builder](ModulePassManager &Passes,
                                const PassMaker::Element &Foreign) {
      return !errorToBool(Builder.parsePassPipeline(Passes, spell(Foreign)));
    });
    Maker->AfterPass = [this](StringRef Name, Module &) { tell(Name); };
    Builder.registerPipelineParsingCallback(
        [this](StringRef Name, ModulePassManager &Passes,
               ArrayRef<PassMaker::Element> Inner) {
          if (Name == "sdc-duplicate")
            Passes.addPass(DuplicateAll());
          else if (Name == "print<sdc-features>")
            Passes.addPass(createModuleToFunctionPassAdaptor(FeaturePrinter()));
          else
            return Maker->add(Passes, Name, Inner);
          return true;
        });
  }

private:
  void addOption(StringRef Name, StringRef Help, bool IsSwitch,
                 std::function<void(const std::string &)> Apply) {
    Options
        .emplace_back(StringRef(Names.emplace_back("sdc-" + Name.str())),
                      cl::desc(Help),
                      IsSwitch ? cl::ValueDisallowed : cl::ValueRequired)
        .setCallback(std::move(Apply));
  }

  static std::string spell(const PassMaker::Element &Pass) {
    std::string Text = Pass.Name.str();
    for (const auto [Index, Inner] : enumerate(Pass.InnerPipeline))
      Text += (Index ? "," : "(") + spell(Inner);
    return Pass.InnerPipeline.empty() ? Text : Text + ")";
  }

  void tell(StringRef Pass) {
    if (Error Problem = Maker->takeFailure())
      stop(std::move(Problem));
    for (const std::string &Text : std::exchange(S.Warnings, {}))
      errs() << "warning: " << Text << '\n';
    if (Pass == passNames().back() && !S.Options.ReportPath.empty())
      if (Error Problem = writeFile(
              S.Options.ReportPath,
              formatReport(to_vector<0>(make_second_range(S.Reports)))))
        stop(std::move(Problem));
  }

  Session S{{}, {}};
  std::optional<PassMaker> Maker;
  std::deque<std::string> Names;
  std::deque<cl::list<std::string>> Options;
};

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  // Never destroyed, since it would outlive the IR that its session points
  // into.
  static Plugin *const Only = new Plugin;
  return {LLVM_PLUGIN_API_VERSION, "sdcopt", SDCOPT_VERSION,
          [](PassBuilder &Builder) { Only->connect(Builder); }};
}
