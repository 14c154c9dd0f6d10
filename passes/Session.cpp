#include "passes/Session.h"

#include "support/Toolkit.h"

using namespace llvm;

namespace sdc {

AnalysisKey BodiesAnalysis::Key;

BodiesAnalysis::Result BodiesAnalysis::run(Module &M, ModuleAnalysisManager &) {
  Expected<ptx::Bodies> Generated = ptx::generateBodies(M);
  return Generated ? Result{std::move(*Generated)}
                   : Result{{}, toString(Generated.takeError())};
}

Expected<ptx::Module> parseSourceOf(const Module &Lifted) {
  const auto Texts = ptx::moduleText(Lifted, ptx::SourceMetadata);
  if (Texts.size() != 1)
    return fail(Lifted.getName() +
                ": this IR does not come from `sdctool lift`");
  return ptx::parse(Texts.front(), Lifted.getSourceFileName());
}

Error Session::open(Module &M, ModuleAnalysisManager &Manager) {
  if (std::exchange(Lifted, &M))
    return Error::success();
  Analyses = &Manager;
  if (!Source) {
    SDC_TRY(Parsed, parseSourceOf(M));
    adopt(std::move(Parsed));
  }
  for (const ptx::Function &F : Source->Functions)
    Written[F.Name] = &F;
  for (const Function &F : M)
    if (!Written.contains(ptx::sourceNameOf(F)))
      return fail(M.getName() + ": " + F.getName() +
                  " is not in the PTX that was lifted");
  Lines.emplace(*Source);
  if (Build.SourceName.empty())
    Build.SourceName = M.getSourceFileName();
  if (Build.Ptxas.empty())
    SDC_CHECK(findCudaTool("ptxas").moveInto(Build.Ptxas));
  const bool Recurses =
      any_of(M, [&](const Function &F) { return calls().at(&F).Recurses; });
  return PlainBuild::run(*Source, Build, Recurses, Warnings).moveInto(Plain);
}

Expected<const Model *> Session::model() {
  if (!Predictor)
    SDC_CHECK(Model::load(Options.ModelPath).moveInto(Predictor));
  return &*Predictor;
}

FunctionAnalysisManager &Session::analyses() const {
  return Analyses->getResult<FunctionAnalysisManagerModuleProxy>(*Lifted)
      .getManager();
}

Expected<std::string> Session::emit(ptx::Copies Wanted) {
  const auto &[Generated, Problem] =
      Analyses->getResult<BodiesAnalysis>(*Lifted);
  if (!Problem.empty())
    return fail(Problem);
  return ptx::stitch(*Source, *Lifted, Generated, Wanted);
}

void Session::changed(Function &F) {
  analyses().invalidate(F, PreservedAnalyses::none());
  PreservedAnalyses Rest = PreservedAnalyses::all();
  Rest.abandon<BodiesAnalysis>();
  if (Analyses->getCachedResult<BodiesAnalysis>(*Lifted))
    Analyses->invalidate(*Lifted, Rest);
}

void Session::addedFunctions() {
  PreservedAnalyses Rest = PreservedAnalyses::all();
  Rest.abandon<BodiesAnalysis>();
  Rest.abandon<CallsAnalysis>();
  Analyses->invalidate(*Lifted, Rest);
}

void Session::changedFunctions() {
  analyses().clear();
  Analyses->invalidate(*Lifted, PreservedAnalyses::none());
}

} // namespace sdc
