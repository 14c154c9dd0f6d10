#include "measure/Comparability.h"
#include "measure/Coverage.h"
#include "tools/sdctool/Commands.h"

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

static void printCoverage(const Tally &Plain, const Tally &Hardened,
                          std::optional<double> Tolerance, StringRef Name) {
  const auto All = coverageOf(Plain, Hardened),
             Severe = Tolerance ? coverageOf(Plain, Hardened, Tolerance)
                                : std::nullopt;
  outs() << formatv("{0,8} {1,14} {2,7} {3,9}  {4}\n",
                    formatShare(valueOf(All)), formatInterval(All),
                    formatShare(valueOf(Severe)),
                    formatShare(detectionRate(Hardened)), Name);
}

static Error compareCampaigns(const CoverageOptions &Options) {
  SDC_TRY(Plain, loadFinishedCampaign(Options.Plain));
  SDC_TRY(Hardened, loadFinishedCampaign(Options.Hardened));
  if (const std::string Why = mismatchOf(Plain, Hardened); !Why.empty())
    return fail("cannot compare " + Options.Plain + " with " +
                Options.Hardened + ": " + Why);
  for (const std::string &Caveat : caveatsOf(Plain, Hardened))
    printWarning(Caveat);
  std::optional<double> Tolerance;
  if (errorsCompare(Plain, Hardened))
    Tolerance = Options.Tolerance;
  outs() << "coverage   95% interval  severe detection  kernel\n";
  for (const StringRef Kernel : injectedKernels(Plain))
    printCoverage(Tally::of(Plain, Kernel), Tally::of(Hardened, Kernel),
                  Tolerance, demangle(Kernel));
  printCoverage(Tally::of(Plain), Tally::of(Hardened), Tolerance, "all");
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
