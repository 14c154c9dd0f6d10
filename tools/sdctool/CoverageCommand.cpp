#include "measure/Coverage.h"
#include "tools/sdctool/Commands.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace sdc {
namespace {

struct CoverageOptions {
  std::string Plain, Hardened;
  double Tolerance = 0.01;
};

} // namespace

static SetVector<StringRef> injectedKernels(const Campaign &Results) {
  SetVector<StringRef> Names;
  for (const LaunchRecord &Launch : Results.Launches)
    if (Launch.Declined.empty())
      Names.insert(Launch.Kernel);
  return Names;
}

/// Empty if the two campaigns can be compared.
static StringRef mismatchOf(const Campaign &Plain, const Campaign &Hardened) {
  const Settings &A = Plain.Asked, &B = Hardened.Asked;
  const auto Theirs = injectedKernels(Hardened), Ours = injectedKernels(Plain);
  if (A.Where != B.Where || A.Model != B.Model ||
      A.WholeProgram != B.WholeProgram)
    return "their levels, fault models or ways of judging differ";
  if (A.Share != 1 || B.Share != 1)
    return "only a share of the instructions took faults";
  if (Ours.size() != Theirs.size() ||
      !all_of(Ours, [&](StringRef Name) { return Theirs.contains(Name); }))
    return "different kernels took faults";
  if (Tally::of(Plain).Outcomes[Outcome::Detected])
    return "the first detected faults, so it is not of nvcc's build";
  return "";
}

static void printCoverage(const Tally &Plain, const Tally &Hardened,
                          double Tolerance, StringRef Name) {
  const auto All = coverageOf(Plain, Hardened),
             Severe = coverageOf(Plain, Hardened, Tolerance);
  outs() << formatv("{0,8} {1,14} {2,7} {3,9}  {4}\n",
                    formatShare(valueOf(All)), formatInterval(All),
                    formatShare(valueOf(Severe)),
                    formatShare(detectionRate(Hardened)), Name);
}

static Error compareCampaigns(const CoverageOptions &Options) {
  SDC_TRY(Plain, loadCampaign(Options.Plain));
  SDC_TRY(Hardened, loadCampaign(Options.Hardened));
  if (const StringRef Why = mismatchOf(Plain, Hardened); !Why.empty())
    return fail("cannot compare " + Options.Plain + " with " +
                Options.Hardened + ": " + Why);
  outs() << "coverage   95% interval  severe detection  kernel\n";
  for (const StringRef Kernel : injectedKernels(Plain))
    printCoverage(Tally::of(Plain, Kernel), Tally::of(Hardened, Kernel),
                  Options.Tolerance, demangle(Kernel));
  printCoverage(Tally::of(Plain), Tally::of(Hardened), Options.Tolerance,
                "all");
  return Error::success();
}

Subcommand addCoverage(CLI::App &App) {
  auto Options = std::make_shared<CoverageOptions>();
  CLI::App &C = *App.add_subcommand(
      "coverage",
      "Give the share of SDCs that hardening removed, from two campaigns");
  C.add_option("plain", Options->Plain, "The campaign on nvcc's build")
      ->required();
  C.add_option("hardened", Options->Hardened,
               "The campaign on the hardened build")
      ->required();
  C.add_option("--tolerance", Options->Tolerance,
               "Above this, an SDC is severe (default: 0.01)")
      ->check(CLI::NonNegativeNumber);
  return {&C, [=] { return compareCampaigns(*Options); }};
}

} // namespace sdc
