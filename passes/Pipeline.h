// Hardening, as a list of passes for LLVM's pass manager.
#ifndef SDCOPT_PASSES_PIPELINE_H
#define SDCOPT_PASSES_PIPELINE_H

#include "passes/Harden.h"
#include "passes/Session.h"

#include "llvm/Passes/PassBuilder.h"

namespace sdc {

/// The name of the whole list.
inline constexpr llvm::StringLiteral HardeningPipeline = "sdc-harden";

/// Makes passes from their names, and gives them a session to share.
class PassMaker {
public:
  using Element = llvm::PassBuilder::PipelineElement;
  /// Adds a pass that is not ours, or says that it knows none of that name.
  using Fallback =
      std::function<bool(llvm::ModulePassManager &, const Element &)>;

  explicit PassMaker(Session &S, Fallback Foreign = nullptr)
      : S(S), Foreign(std::move(Foreign)) {}

  /// False if the name is not one of ours.
  bool add(llvm::ModulePassManager &Passes, llvm::StringRef Name,
           llvm::ArrayRef<Element> Inner = {});

  /// The first failure of a pass, after which none of ours runs. It can be
  /// taken once.
  llvm::Error takeFailure();
  /// Called after each of our passes.
  std::function<void(llvm::StringRef Name, llvm::Module &)> AfterPass;

  /// Runs Body as the pass Name.
  void run(llvm::StringRef Name, llvm::Module &M,
           llvm::ModuleAnalysisManager &Analyses,
           llvm::function_ref<llvm::Error(Session &)> Body);

private:
  Session &S;
  Fallback Foreign;
  std::optional<std::string> Failure;
};

/// Registers sdcopt's analyses, and those of LLVM that they use.
void registerHardeningAnalyses(llvm::FunctionAnalysisManager &Analyses);
void registerHardeningAnalyses(llvm::ModuleAnalysisManager &Analyses);

} // namespace sdc

#endif
