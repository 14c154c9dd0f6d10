// What each pass is given beside the IR: the user's options, the PTX as it
// came, and the way to analyses, ptxas and the model.
#ifndef SDCOPT_PASSES_SESSION_H
#define SDCOPT_PASSES_SESSION_H

#include "passes/analysis/Calls.h"
#include "passes/baseline/Trials.h"
#include "passes/interface/Notes.h"
#include "passes/interface/Options.h"
#include "passes/interface/Report.h"
#include "predictor/Model.h"
#include "ptx/SourceLines.h"
#include "runtime/Text.h"

namespace sdc {

/// One for each module. Sessions share nothing, so each may have a thread.
class Session {
public:
  Session(HardenOptions Options, BuildContext Build)
      : Options(std::move(Options)), Build(std::move(Build)) {}

  /// Spares open() the parsing of the text that the module carries.
  void adopt(ptx::Module Parsed) { Source.emplace(std::move(Parsed)); }
  /// Comes before all that follows. A second call does nothing.
  llvm::Error open(llvm::Module &Lifted, llvm::ModuleAnalysisManager &Analyses);

  const ptx::Module &source() const { return *Source; }
  const ptx::Function &sourceOf(const llvm::Function &F) const {
    return *Written.at(ptx::sourceNameOf(F));
  }
  /// By Site::Index.
  std::vector<ptx::Origin> originsOf(const llvm::Function &F) const {
    return Lines->of(sourceOf(F));
  }
  const PlainBuild &plain() const { return Plain; }
  Trials &trials() { return Ptxas; }
  llvm::Expected<const Model *> model();

  llvm::FunctionAnalysisManager &analyses() const;
  template <typename Analysis>
  typename Analysis::Result &get(llvm::Function &F) const {
    return analyses().getResult<Analysis>(F);
  }
  const CallGraph &calls() const {
    return Analyses->getResult<CallsAnalysis>(*Lifted);
  }
  /// The module as PTX.
  llvm::Expected<std::string> emit(ptx::Copies Wanted = ptx::Copies::Keep);

  /// A pass calls these when it has changed F's instructions; when it has added
  /// functions; and when it has removed or replaced any.
  void changed(llvm::Function &F);
  void addedFunctions();
  void changedFunctions();

  HardenOptions Options;
  BuildContext Build;
  /// What concerns no one function.
  std::vector<std::string> Warnings;
  /// By the function's name, as far as passes have filled them in.
  std::map<std::string, FunctionReport> Reports;
  /// By the name of the kernel that the program knows.
  std::map<std::string, RehearsalFacts> Rehearsals;

private:
  llvm::Module *Lifted = nullptr;
  llvm::ModuleAnalysisManager *Analyses = nullptr;
  std::optional<ptx::Module> Source;
  llvm::StringMap<const ptx::Function *> Written;
  std::optional<ptx::SourceLines> Lines;
  PlainBuild Plain;
  Trials Ptxas{Plain};
  std::optional<Model> Predictor;
};

/// The generated text of each function's body.
struct BodiesAnalysis : llvm::AnalysisInfoMixin<BodiesAnalysis> {
  struct Result {
    ptx::Bodies Generated;
    /// Empty if they could be generated.
    std::string Problem;
  };
  Result run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static llvm::AnalysisKey Key;
};

/// The PTX that Lifted was made from.
llvm::Expected<ptx::Module> parseSourceOf(const llvm::Module &Lifted);

} // namespace sdc

#endif
