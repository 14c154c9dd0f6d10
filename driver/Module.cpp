#include "driver/Module.h"

#include "passes/Harden.h"
#include "ptx/Parser.h"
#include "support/Files.h"
#include "support/Process.h"

using namespace llvm;

namespace sdc::driver {

// Before sm_70, machine code has another encoding, and the handler cannot
// sleep.
static Error refuseOldTarget(StringRef Ptx, StringRef File) {
  constexpr unsigned Oldest = 70;
  StringRef Rest = Ptx.split("\n.target sm_").second;
  unsigned Target = 0;
  if (Rest.consumeInteger(10, Target) || Target >= Oldest)
    return Error::success();
  // CMake's probes of the compiler have no device code, and name no target.
  SDC_TRY(Source, ptx::parse(Ptx, File));
  if (Source.Functions.empty())
    return Error::success();
  return fail(File + ": code for sm_" + Twine(Target) +
              " cannot be hardened; build only for sm_75 or newer, as with "
              "-arch=sm_90 (CUDA 12's default is sm_52)");
}

static Error hardenInto(const Job &Work, const ModuleFiles &Files,
                        const BuildContext &Build, Outcome &Done) {
  SDC_TRY(Ptx, readFile(Files.Plain));
  if (Work.Options.Protect != Policy::None)
    SDC_CHECK(refuseOldTarget(Ptx, Files.Source));
  SDC_TRY(Result, harden(Ptx, Work.Options, Build));
  Done.Functions = std::move(Result.Functions);
  Done.Warnings = std::move(Result.Warnings);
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

Expected<int> hardenModule(const Job &Work, const ModuleFiles &Files,
                           const Assembly &How) {
  const bool IsCompiled = !Files.Target.empty();
  const BuildContext Build{
      IsCompiled ? Files.Source + " (PTX for " + Files.Target + ")"
                 : Files.Source,
      Files.Source, Work.Steps.pathOf("ptxas"), How.Architectures, How.Flags};
  Outcome Done{Files.Source, Files.Target};
  int Status = 0;
  if (Error Problem = hardenInto(Work, Files, Build, Done)) {
    Status = 1;
    Done.Error = toString(std::move(Problem));
    // A mistake of the user's gets the words and the status that nvcc gives it.
    if (const auto Rejection = plainRejection(Work, Files, Build)) {
      errs() << Rejection->Output << Rejection->Errors;
      Status = Rejection->Status;
      Done.Error = Files.Source + ": ptxas rejects this code before hardening";
      if (IsCompiled)
        Done.Error += "; look at its inline assembly and its ptxas options";
    }
  }
  SDC_CHECK(Work.record(Done));
  return Status;
}

} // namespace sdc::driver
