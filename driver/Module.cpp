#include "driver/Module.h"

#include "driver/LinkTime.h"
#include "passes/Harden.h"
#include "support/Files.h"
#include "support/Process.h"

using namespace llvm;

namespace sdc::driver {

static Error hardenInto(const Job &Work, const ModuleFiles &Files,
                        const BuildContext &Build, Outcome &Done,
                        std::vector<KernelFacts> &Kernels) {
  SDC_TRY(Ptx, readFile(Files.Plain));
  SDC_TRY(Result, harden(Ptx, Work.Options, Build));
  // Such an object may also be linked without -dlto, from this code.
  if (any_of(Work.Steps.Steps, writesLtoIr)) {
    Result.Ptx += vouchFor(Result.Kernels);
    Result.WithVersions += vouchFor(Result.Kernels);
    Result.Cubins.clear();
  }
  Done.Functions = std::move(Result.Functions);
  Done.Warnings = std::move(Result.Warnings);
  Kernels = std::move(Result.Kernels);
  if (Result.WithVersions.size() > Result.Ptx.size())
    SDC_CHECK(writeFile(Work.versionsOf(Result.Ptx), Result.WithVersions));
  for (const auto &[Architecture, Made] : Result.Cubins) {
    const std::string Path =
        Work.cubinOf(Result.Ptx, {{Architecture}, Build.PtxasFlags});
    SDC_CHECK(writeFile(Path + ".txt", Made.Messages));
    SDC_CHECK(writeFile(Path, Made.Image));
  }
  return writeFile(Files.Hardened, Result.Ptx);
}

/// What ptxas would have said in a plain build, if it rejects the module.
static std::optional<Captured> plainRejection(const Job &Work,
                                              const ModuleFiles &Files,
                                              const BuildContext &Build) {
  std::vector<std::string> Targets = Build.Architectures;
  if (Targets.empty() && !Files.Target.empty())
    Targets.push_back(Files.Target);
  for (const std::string &Target : Targets) {
    Command Ptxas{{Build.Ptxas, "-arch=" + Target}};
    append_range(Ptxas.Arguments, Build.PtxasFlags);
    append_values(Ptxas.Arguments, Files.Plain, "-o",
                  Work.Folder + "/rejected.cubin");
    if (auto Run = expectedToOptional(capture(Ptxas)); Run && Run->Status)
      return Run;
  }
  return std::nullopt;
}

Expected<HardenedModule> hardenModule(const Job &Work, const ModuleFiles &Files,
                                      const Assembly &How) {
  const bool IsCompiled = !Files.Target.empty();
  const BuildContext Build{IsCompiled ? Files.Source + " (PTX for " +
                                            Files.Target + ")"
                                      : Files.Source,
                           Files.Source,
                           Work.Steps.pathOf("ptxas"),
                           How.Architectures,
                           How.Flags,
                           How.ShipsPtx,
                           IsCompiled && Work.Steps.compilesHostCode()};
  Outcome Done{Files.Source, Files.Target};
  HardenedModule Result;
  if (Error Problem = hardenInto(Work, Files, Build, Done, Result.Kernels)) {
    Result.Status = 1;
    Done.Error = toString(std::move(Problem));
    // A mistake of the user's gets the words and the status that nvcc gives it.
    if (const auto Rejection = plainRejection(Work, Files, Build)) {
      errs() << Rejection->Output << Rejection->Errors;
      Result.Status = Rejection->Status;
      Done.Error = Files.Source + ": ptxas rejects this code before hardening";
      if (IsCompiled)
        Done.Error += "; look at its inline assembly and its ptxas options";
    }
  }
  SDC_CHECK(Work.record(Done));
  return Result;
}

} // namespace sdc::driver
