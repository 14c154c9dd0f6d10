#include "injector/ptx/Modules.h"

#include "injector/ptx/FaultPass.h"
#include "injector/ptx/ProfilePass.h"
#include "passes/baseline/Rounding.h"
#include "ptx/Emitter.h"
#include "ptx/Lifter.h"
#include "ptx/Operation.h"
#include "support/Files.h"
#include "support/Process.h"
#include "support/Toolkit.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace sdc {

static Error build(const ptx::Module &Source, const ptx::Assembler &How,
                   const CampaignPlan &Plan, PtxModule &Result) {
  LLVMContext Context;
  SDC_TRY(Lifted, ptx::lift(Source, Context));
  SDC_TRY(Plain, ptx::assemble(Source, How));
  // Pinning removes fused products, which must be counted all the same.
  if (Plan.IsProfile)
    plantCounters(Source, *Lifted);
  // Our code between a product and its sum would change how they round.
  for (Function &F : *Lifted) {
    const ptx::MachineCode Code = Plain.Code.lookup(F.getName());
    pinRounding(F, Code.empty() ? nullptr : &Code);
  }
  if (Plan.IsProfile)
    plantSamplers(Source, *Lifted);
  plantFaults(Source, *Lifted, {Plain.ConstantBytes, Plan.Asked}, Result);
  // With no more than this, a block of any size can launch.
  for (const auto &[Kernel, Obstacle] : Result.Kernels)
    Lifted->getFunction(Kernel)->addFnAttr(ptx::RegistersAttribute, "64");
  SDC_TRY(Text, ptx::emit(Source, *Lifted));
  const std::string Path = Result.CubinPath + ".ptx";
  SDC_CHECK(writeFile(Path, Text));
  SDC_TRY(Ran, capture({{How.Ptxas, "-arch=" + How.Architecture, Path, "-o",
                         Result.CubinPath}}));
  return Ran.Status
             ? fail(Ran.Errors + "ptxas ended with status " + Twine(Ran.Status))
             : Error::success();
}

Expected<std::vector<PtxModule>>
preparePtxModules(const std::string &Executable,
                  const std::string &Architecture, const CampaignPlan &Plan,
                  const std::string &Folder) {
  SDC_TRY(Cuobjdump, findCudaTool("cuobjdump"));
  SDC_TRY(Ptxas, findCudaTool("ptxas"));
  SDC_TRY(Dumped, capture({{Cuobjdump, "--dump-ptx", Executable}}));
  std::multimap<unsigned, PtxModule, std::greater<>> ByGeneration;
  for (const StringRef Part : split(Dumped.Output, "\nFatbin ")) {
    if (!Part.starts_with("ptx code"))
      continue;
    PtxModule Result{.Original = Part.substr(Part.find(".version")).str(),
                     .CubinPath = Folder + "/faulty-" +
                                  utostr(ByGeneration.size()) + ".cubin"};
    SDC_TRY(Source, ptx::parse(Result.Original, Executable + " (its PTX)"));
    const unsigned Generation = ptx::generationOf(Source.Target);
    if (Generation > ptx::generationOf(Architecture) ||
        Source.Functions.empty())
      continue;
    // A target such as sm_90a is for that one GPU only.
    const bool Same = Generation == ptx::generationOf(Architecture);
    if (Error Failure =
            build(Source, {Ptxas, Same ? Source.Target.str() : Architecture},
                  Plan, Result)) {
      const std::string Cause = toString(std::move(Failure));
      for (const ptx::Function &F : Source.Functions)
        Result.Kernels[F.Name.str()] = "its PTX cannot be assembled alone: " +
                                       StringRef(Cause).split('\n').first.str();
    }
    ByGeneration.emplace(Generation, std::move(Result));
  }
  if (ByGeneration.empty())
    return fail(
        Executable + " holds no PTX for " + Architecture +
        "; build it with nvcc's -arch, or -gencode with code=compute_NN");
  std::vector<PtxModule> Modules;
  for (auto &[Generation, Module] : ByGeneration)
    Modules.push_back(std::move(Module));
  return Modules;
}

} // namespace sdc
