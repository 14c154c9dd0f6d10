#include "injector/DefectRuns.h"
#include "support/Json.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace sdc {

static std::optional<unsigned> laneOf(const Defect &Planted) {
  return Planted.Lanes == Defect::AllLanes
             ? std::nullopt
             : std::optional(countr_zero(Planted.Lanes));
}

static StringRef schemeOf(const DefectTrial &Row) {
  return Row.Result != Fate::Caught ? ""
         : Row.ByRehearsal          ? "rehearsal"
                                    : "twin";
}

std::string formatDefectsJson(const DefectResults &Results) {
  Json Rows = Json::array();
  for (const DefectTrial &Row : Results.Trials)
    Rows.push_back(
        {{"sm", Row.Planted.Multiprocessor},
         {"lane", orNull(laneOf(Row.Planted))},
         {"unit", UnitNames[static_cast<size_t>(Row.Planted.In)].str()},
         {"rate", 1.0 / Row.Planted.Period},
         {"flip", Row.Planted.Flip},
         {"outcome", FateNames[static_cast<size_t>(Row.Result)].str()},
         {"launches", Row.Launches},
         {"scheme", schemeOf(Row).empty() ? Json() : Json(schemeOf(Row).str())},
         {"named_sm", orNull(Row.Named)},
         {"right_bits", orNull(Row.HasRightBits)}});
  return formatJson({{"version", 1},
                     {"command", Results.Asked.Command},
                     {"seed", Results.Asked.Seed},
                     {"launch_limit", Results.Asked.LaunchLimit},
                     {"defects", Rows}});
}

static std::string describe(const DefectTrial &Row) {
  const std::string Launches =
      formatv("{0} launch{1}", Row.Launches, Row.Launches == 1 ? "" : "es");
  const StringRef Bits = !Row.HasRightBits   ? ""
                         : *Row.HasRightBits ? "; it ended with the right bits"
                                             : "; it ended with wrong bits";
  switch (Row.Result) {
  case Fate::Caught:
    return formatv("by {0} within {1}, naming {2}{3}",
                   Row.ByRehearsal ? "a rehearsal" : "twins", Launches,
                   Row.Named ? "SM " + utostr(*Row.Named) : "no one SM", Bits);
  case Fate::Missed:
    return formatv("in {0}{1}", Launches,
                   Bits.empty() ? "; whether it changed the result is unknown"
                                : Bits);
  case Fate::Masked:
    return formatv("in {0}{1}", Launches, Bits);
  case Fate::Unused:
    return "the defect never struck";
  default:
    return "within " + Launches;
  }
}

std::string formatDefectsTable(const DefectResults &Results) {
  constexpr const char *Columns = "{0,4} {1,4} {2,6} {3,12}  {4,-7} {5}\n";
  std::string Text = "  SM lane   unit         rate  outcome\n";
  std::array<size_t, std::size(FateNames)> Counts{};
  size_t Named = 0;
  for (const DefectTrial &Row : Results.Trials) {
    const Defect &Planted = Row.Planted;
    const auto Lane = laneOf(Planted);
    ++Counts[static_cast<size_t>(Row.Result)];
    Named += Row.Named == Planted.Multiprocessor;
    Text += formatv(
        Columns, Planted.Multiprocessor, Lane ? utostr(*Lane) : "all",
        UnitNames[static_cast<size_t>(Planted.In)],
        Planted.Period == 1 ? "always" : "1 in " + utostr(Planted.Period),
        FateNames[static_cast<size_t>(Row.Result)], describe(Row));
  }
  ListSeparator Comma;
  for (const auto [Count, Name] : zip(Counts, FateNames))
    if (Count)
      Text += formatv("{0}{1} {2}", StringRef(Comma), Count, Name);
  if (Counts.front())
    Text += formatv("; {0} named the right SM", Named);
  return Text + "\n";
}

} // namespace sdc
