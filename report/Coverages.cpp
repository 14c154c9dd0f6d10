// The share of SDCs that hardening removed, from pairs of campaigns.
#include "measure/Comparability.h"
#include "passes/interface/Options.h"
#include "report/Page.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace sdc::report {

/// Empty if the two give a coverage.
static std::string obstacleOf(const CampaignInput &Plain,
                              const CampaignInput &Hardened) {
  for (const auto *Input : {&Plain, &Hardened})
    if (!Input->Results.isFinished())
      return Input->Path + " is unfinished";
  return mismatchOf(Plain.Results, Hardened.Results);
}

static Markup tabulateCoverage(const Campaign &Plain,
                               const Campaign &Hardened) {
  Table Rows(
      {"Kernel", ">Coverage", ">95% interval", ">Severe", ">Detection rate"});
  for (const CoverageRow &Row :
       coverageByKernel(Plain, Hardened, UsualTolerance)) {
    const std::vector<Markup> Cells{
        Row.Kernel.empty() ? "all" : tag("code", demangle(Row.Kernel)),
        percent(valueOf(Row.All)), interval(Row.All),
        percent(valueOf(Row.Severe)), percent(Row.DetectionRate)};
    if (Row.Kernel.empty())
      Rows.add(Cells, {{"class", "total"}});
    else
      Rows.add(Cells);
  }
  Markup Text = Rows.markup();
  for (const std::string &Caveat : caveatsOf(Plain, Hardened))
    Text += note("Note that " + Caveat + ".");
  return Text + tag("p", {{"class", "hint"}},
                    "An SDC is severe above an error of " +
                        percent(UsualTolerance) + ". A coverage needs " +
                        whole(LeastPlainSdcs) + " SDCs in the plain build.");
}

Markup describeCoverages(ArrayRef<CampaignInput> Campaigns) {
  SmallVector<const CampaignInput *> Plain, Detecting;
  for (const CampaignInput &Input : Campaigns)
    (detectedFaults(Input.Results) ? Detecting : Plain).push_back(&Input);
  Markup Text;
  if (Plain.empty())
    return Text;
  for (const CampaignInput &Hardened : make_pointee_range(Detecting)) {
    const auto Fit = [&](const CampaignInput *Other) {
      const Campaign &Results = Other->Results;
      return std::tuple(obstacleOf(*Other, Hardened).empty(),
                        haveSameArguments(Results, Hardened.Results),
                        Results.Trials.size(), Other->Path);
    };
    const CampaignInput &Best = **std::ranges::max_element(Plain, {}, Fit);
    const std::string Obstacle = obstacleOf(Best, Hardened);
    Text +=
        tag("h3", Hardened.Path + " against " + Best.Path) +
        (Obstacle.empty() ? tabulateCoverage(Best.Results, Hardened.Results)
                          : note("They cannot be compared: " + Obstacle + "."));
  }
  return Text;
}

} // namespace sdc::report
