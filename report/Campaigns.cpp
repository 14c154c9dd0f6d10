// What a campaign's faults came to, by kernel and by source line.
#include "measure/Comparability.h"
#include "report/Page.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace sdc::report {

static constexpr size_t MostPlaces = 10;
/// A trial whose fault never took place has no share.
static constexpr ArrayRef<StringRef> Shown(OutcomeNames.data(), UsualOutcomes);

static std::optional<double> shareOf(uint64_t Count, uint64_t All) {
  return All ? std::optional(static_cast<double>(Count) / All) : std::nullopt;
}

static std::vector<Markup> rowOf(const Markup &Name,
                                 const OutcomeCounts &Outcomes) {
  std::vector<Markup> Cells{Name, whole(Outcomes.injected())};
  Markup Bars;
  for (const auto [Class, Count] : zip_first(Shown, Outcomes.Counts)) {
    const auto Share = shareOf(Count, Outcomes.injected());
    Cells.push_back(tag("span", {{"title", whole(Count)}}, percent(Share)));
    if (Count)
      Bars += bar(*Share, Class);
  }
  Cells.push_back(tag("div", {{"class", "bars"}}, Bars));
  return Cells;
}

static Markup describeOutcomes(ArrayRef<Trial> Trials) {
  std::map<StringRef, OutcomeCounts> ByKernel;
  OutcomeCounts All;
  for (const Trial &Row : Trials) {
    ByKernel[Row.Kernel].add(Row);
    All.add(Row);
  }
  Table Kernels({"Kernel", ">Faults", ">Masked", ">SDC", ">Detected", ">Crash",
                 ">Hang", ""});
  for (const auto &[Kernel, Outcomes] : ByKernel)
    Kernels.add(rowOf(tag("code", demangle(Kernel)), Outcomes));
  if (ByKernel.size() > 1)
    Kernels.add(rowOf("All kernels", All), {{"class", "total"}});

  Markup Legend;
  for (const StringRef Name : Shown)
    Legend += tag("span", {{"class", "key " + Name.str()}}, {}) + Name;
  if (const uint64_t Unreached = All[Outcome::Unreached])
    Legend += ". Left out: " + counted(Unreached, "trial") +
              " whose thread never reached the instruction.";
  if (const uint64_t Repaired = All[Outcome::Repaired])
    Legend += " The rest, " + counted(Repaired, "trial") + ", ended repaired.";
  return Kernels.markup() + tag("p", {{"class", "hint"}}, Legend);
}

static std::string placeOf(const Trial &Row) {
  if (Row.SourceLine)
    return Row.SourceFile + ":" + utostr(*Row.SourceLine);
  if (Row.PtxLine)
    return Row.Module + ".ptx:" + utostr(*Row.PtxLine);
  return Row.Offset ? "offset 0x" + utohexstr(*Row.Offset, true) : "unknown";
}

static Markup describeWorstPlaces(ArrayRef<Trial> Trials) {
  using Place = std::pair<StringRef, std::string>;
  std::map<Place, OutcomeCounts> ByPlace;
  for (const Trial &Row : Trials)
    ByPlace[{Row.Kernel, placeOf(Row)}].add(Row);
  std::vector<std::pair<Place, OutcomeCounts>> Worst;
  for (const auto &Entry : ByPlace)
    if (Entry.second[Outcome::Sdc])
      Worst.emplace_back(Entry);
  if (Worst.empty())
    return {};
  sort(Worst, [](const auto &A, const auto &B) {
    return std::pair(B.second[Outcome::Sdc], A.first) <
           std::pair(A.second[Outcome::Sdc], B.first);
  });
  Worst.resize(std::min(Worst.size(), MostPlaces));

  Table Places({"Place", "Kernel", ">SDCs", ">Faults"});
  for (const auto &[Where, Outcomes] : Worst)
    Places.add({Where.second, tag("code", demangle(Where.first)),
                whole(Outcomes[Outcome::Sdc]), whole(Outcomes.injected())});
  return fold("The places with the most SDCs", Places.markup());
}

static Markup describeGaps(const Campaign &Results) {
  Markup Notes;
  if (Results.Trials.size() < Results.Asked.Trials)
    Notes +=
        note("This folder holds " + whole(Results.Trials.size()) + " of " +
             counted(Results.Asked.Trials, "trial") +
             (Results.Part.Count == 1 ? ": the campaign is unfinished."
              : !Results.isFinished() ? ": it is one shard, and unfinished."
                                      : ": it is one shard."));
  if (const std::string Sample = describeSample(Results); !Sample.empty())
    Notes += note("Here " + Sample + ".");
  std::set<std::string> Declined;
  for (const LaunchRecord &Launch : Results.Launches)
    if (!Launch.Declined.empty())
      Declined.insert(demangle(Launch.Kernel) + ": " + Launch.Declined);
  for (const std::string &Why : Declined)
    Notes += note("No faults went into a launch of " + Why);
  return Notes;
}

Markup describeCampaign(const CampaignInput &Input) {
  const Campaign &Results = Input.Results;
  const Settings &Asked = Results.Asked;
  const std::string How =
      " on " + Results.Device + ". Fault model: " +
      FaultModelNames[static_cast<size_t>(Asked.Model)].str() +
      ". Level: " + LevelNames[static_cast<size_t>(Asked.Where)].str() +
      (Asked.WholeProgram ? ". Judged by the program's output."
                          : ". Judged by memory at the kernel's end.");
  return tag("p", tag("code", join(Asked.Command, " ")) + How) +
         describeGaps(Results) + describeOutcomes(Results.Trials) +
         describeWorstPlaces(Results.Trials);
}

} // namespace sdc::report
