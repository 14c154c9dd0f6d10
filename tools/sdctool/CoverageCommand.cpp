#include "measure/Comparability.h"
#include "measure/Coverage.h"
#include "passes/interface/Options.h"
#include "tools/sdctool/Commands.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace sdc {
namespace {

struct CoverageOptions {
  std::string Plain, Hardened;
  double Tolerance = UsualTolerance;
};

} // namespace

/// Says why a table has dashes, and for `all`, what would fill them.
static void explainGaps(ArrayRef<CoverageRow> Rows, const Campaign &Plain) {
  const OutcomeCounts Outcomes = Tally::of(Plain).Outcomes;
  if (const uint64_t Sdcs = Outcomes[Outcome::Sdc]; Sdcs < LeastPlainSdcs)
    printWarning(
        formatv("there is no coverage: {0} of {1} faults in the plain build "
                "were SDCs, and it takes {2}; give that campaign more "
                "--trials, or launches that compute more",
                Sdcs, Outcomes.injected(), LeastPlainSdcs));
  else if (any_of(Rows, [](const CoverageRow &Row) { return !Row.All; }))
    printWarning(formatv("a kernel has no coverage of its own with fewer than "
                         "{0} SDCs in the plain build, or no faults in the "
                         "hardened one; it still counts in `all`",
                         LeastPlainSdcs));
}

static Error compareCampaigns(const CoverageOptions &Options) {
  SDC_TRY(Plain, loadFinishedCampaign(Options.Plain));
  SDC_TRY(Hardened, loadFinishedCampaign(Options.Hardened));
  if (const std::string Why = mismatchOf(Plain, Hardened); !Why.empty())
    return fail("cannot compare " + Options.Plain + " with " +
                Options.Hardened + ": " + Why);
  for (const std::string &Caveat : caveatsOf(Plain, Hardened))
    printWarning(Caveat);
  const std::vector<CoverageRow> Rows =
      coverageByKernel(Plain, Hardened, Options.Tolerance);
  explainGaps(Rows, Plain);
  outs() << "coverage   95% interval  severe detection  kernel\n";
  for (const CoverageRow &Row : Rows)
    outs() << formatv("{0,8} {1,14} {2,7} {3,9}  {4}\n",
                      formatShare(valueOf(Row.All)), formatInterval(Row.All),
                      formatShare(valueOf(Row.Severe)),
                      formatShare(Row.DetectionRate),
                      Row.Kernel.empty() ? "all" : demangle(Row.Kernel));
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
