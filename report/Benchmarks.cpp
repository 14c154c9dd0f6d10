// What each way to build costs and covers, in the mean and for each program.
#include "report/Page.h"
#include "report/Plot.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace sdc::report {

static std::string formatValue(const std::optional<Coverage> &C) {
  return percent(C ? std::optional(C->Value) : std::nullopt);
}

static Markup intervalOf(const std::optional<Coverage> &C) {
  return C ? tag("span", {{"class", "hint"}}, interval(C)) : Markup();
}

static Markup tabulate(StringRef Heading, ArrayRef<Comparison> Comparisons) {
  Table Rows({Heading, "Build", ">Time", ">Energy", ">Coverage",
              ">95% interval", ">Of severe SDCs", ">95% interval",
              ">Detection rate"});
  for (const Comparison &Each : Comparisons)
    for (const auto [Index, B] : enumerate(Each.Builds))
      Rows.add({Index ? Markup() : tag("b", Each.Name), B.Name,
                times(B.Overhead), times(B.Energy), formatValue(B.All),
                intervalOf(B.All), formatValue(B.Severe), intervalOf(B.Severe),
                percent(B.DetectionRate)});
  return Rows.markup();
}

static Markup describeMean(const BenchInput &Bench, const Comparison &Mean) {
  return (canPlot(Mean) ? plot(Bench, Mean)
                        : note("No build has both a time and a coverage, so "
                               "there is no plot.")) +
         tabulate("Mean of", Mean);
}

Markup describeBench(const BenchInput &Bench) {
  if (Bench.Device.empty())
    return note("This run had no GPU, so it measured no time or coverage.");
  Markup Suite, Families;
  if (!Bench.Unfinished.empty())
    Suite += note("The run is unfinished: " + Bench.Unfinished);
  for (const Comparison &Mean : Bench.Means)
    if (Mean.Name == WholeSuite)
      Suite += describeMean(Bench, Mean);
    else if (Mean.Programs < Bench.Programs.size())
      Families += fold("Only the " + Mean.Name, describeMean(Bench, Mean));
  return Suite + Families +
         fold("Each program", tabulate("Program", Bench.Programs));
}

} // namespace sdc::report
