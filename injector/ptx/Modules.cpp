#include "injector/ptx/Modules.h"

#include "injector/ptx/FaultPass.h"
#include "injector/ptx/ProfilePass.h"
#include "passes/baseline/Rounding.h"
#include "ptx/Emitter.h"
#include "ptx/Lifter.h"
#include "ptx/Operation.h"
#include "runtime/Mailbox.h"
#include "support/Files.h"
#include "support/Process.h"
#include "support/Toolkit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace sdc {

/// Of its kernels, only Entries are assembled, unless that is empty.
static Error build(const ptx::Module &Source, const ptx::Assembler &How,
                   const CampaignPlan &Plan, ArrayRef<StringRef> Entries,
                   PtxModule &Result) {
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
  plantFaults(Source, *Lifted,
              {Plain.ConstantBytes, Plan.Asked, Plan.IsProfile}, Result);
  // With no more than this, a block of any size can launch.
  for (const auto &[Kernel, Obstacle] : Result.Kernels)
    Lifted->getFunction(Kernel)->addFnAttr(ptx::RegistersAttribute, "64");
  SDC_TRY(Text, ptx::emit(Source, *Lifted));
  const std::string Path = Result.CubinPath + ".ptx";
  SDC_CHECK(writeFile(Path, Text));
  Command Assembling{
      {How.Ptxas, "-arch=" + How.Architecture, Path, "-o", Result.CubinPath}};
  for (const StringRef Kernel : Entries)
    Assembling.Arguments.push_back(("--entry=" + Kernel).str());
  SDC_TRY(Ran, capture(Assembling));
  return Ran.Status
             ? fail(Ran.Errors + "ptxas ended with status " + Twine(Ran.Status))
             : Error::success();
}

Expected<DumpedPtx> dumpPtx(const CampaignPlan &Plan) {
  const std::string &Name = Plan.Asked.Command.front();
  const std::optional<std::string> Executable = findProgram(Name);
  if (!Executable || !sys::fs::exists(*Executable))
    return fail("cannot find the program " + Name);
  SDC_TRY(Cuobjdump, findCudaTool("cuobjdump"));
  SDC_TRY(Listed, capture({{Cuobjdump, "--dump-ptx", *Executable}}));
  DumpedPtx Dumped{*Executable};
  for (const StringRef Part : split(Listed.Output, "\nFatbin ")) {
    if (!Part.starts_with("ptx code"))
      continue;
    if (Plan.IsProfile && Part.contains(SDCOPT_HANDLER_SYMBOL))
      return fail(*Executable + " is hardened; profile nvcc's build of it");
    Dumped.Modules.push_back(Part.substr(Part.find(".version")).str());
  }
  return Dumped;
}

Expected<std::vector<PtxModule>>
preparePtxModules(const DumpedPtx &Dumped, const std::string &Architecture,
                  const CampaignPlan &Plan, const std::string &Folder,
                  const LaunchCounts &Launched) {
  const std::string &Executable = Dumped.Executable;
  SDC_TRY(Ptxas, findCudaTool("ptxas"));
  std::multimap<unsigned, PtxModule, std::greater<>> ByGeneration;
  for (const std::string &Text : Dumped.Modules) {
    PtxModule Result{.Original = Text,
                     .CubinPath = Folder + "/faulty-" +
                                  utostr(ByGeneration.size()) + ".cubin"};
    SDC_TRY(Source, ptx::parse(Result.Original, Executable + " (its PTX)"));
    const unsigned Generation = ptx::generationOf(Source.Target);
    if (Generation > ptx::generationOf(Architecture) ||
        Source.Functions.empty())
      continue;
    Plan.OnProgress("modules instrumented", ByGeneration.size(), 0);
    SmallVector<StringRef> Entries;
    for (const ptx::Function &F : Source.Functions)
      if (Launched.contains(F.Name.str()))
        Entries.push_back(F.Name);
    if (Entries.empty() && !Launched.empty()) {
      ByGeneration.emplace(Generation, std::move(Result));
      continue;
    }
    // A target such as sm_90a is for that one GPU only.
    const bool Same = Generation == ptx::generationOf(Architecture);
    if (Error Failure =
            build(Source, {Ptxas, Same ? Source.Target.str() : Architecture},
                  Plan, Entries, Result)) {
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
