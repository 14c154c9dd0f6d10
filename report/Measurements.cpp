// What ran protected, and at what cost: from `sdctool measure`, and from logs.
#include "report/Page.h"
#include "report/Plot.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace sdc::report {

static std::string percentOf(double Part, double Whole) {
  return percent(Whole > 0 ? std::optional(Part / Whole) : std::nullopt);
}

/// A budget of 2% needs more digits than times() gives.
static std::string ratioOf(std::optional<double> Ratio) {
  return Ratio ? formatv("{0:F3}×", *Ratio).str() : times(Ratio);
}

Markup describeLaunches(const std::map<std::string, LoggedKernel> &Launched) {
  if (Launched.empty())
    return {};
  Table Rows({"Kernel", ">Launches", ">Protected", ">Of its time"});
  LoggedKernel All;
  for (const auto &[Name, Sum] : Launched) {
    Rows.add({tag("code", Name), whole(Sum.Launches),
              Sum.Protected ? percentOf(Sum.Protected, Sum.Launches)
                            : tag("b", "never"),
              percentOf(Sum.ProtectedMicroseconds, Sum.Microseconds)});
    All.Microseconds += Sum.Microseconds;
    All.ProtectedMicroseconds += Sum.ProtectedMicroseconds;
  }
  return tag("p", percentOf(All.ProtectedMicroseconds, All.Microseconds) +
                      " of the time of these kernels was protected. Kernels "
                      "that sdcopt did not compile are left out.") +
         Rows.markup();
}

static Markup tabulateKernels(const Measurement &Result) {
  std::vector<std::string> Headings{"Kernel", "Status", ">Share of time",
                                    ">Launches"};
  for (const MeasuredRun &Run : drop_begin(Result.Runs))
    Headings.push_back(">" + Run.Name);
  Headings.emplace_back(">Coverage");
  Table Rows(to_vector_of<StringRef>(Headings));
  for (const MeasuredKernel &Kernel : Result.Kernels) {
    std::vector<Markup> Cells{
        tag("code", {{"title", demangle(Kernel.Name)}}, shortName(Kernel.Name)),
        Kernel.Status, percentOf(Kernel.Seconds, Result.Runs.front().Seconds),
        whole(Kernel.Launches)};
    for (const std::optional<double> Ratio : drop_begin(Kernel.Overheads))
      Cells.emplace_back(ratioOf(Ratio));
    Cells.emplace_back(percent(valueOf(Kernel.Covered)));
    Rows.add(Cells);
  }
  return Rows.markup();
}

Markup describeMeasurement(const MeasureInput &Input) {
  const Measurement &Result = Input.Result;
  Table Runs({"Run", ">Kernel time", ">Launches protected", ">Time protected",
              ">Coverage", ">95% interval"});
  Comparison Points;
  for (const MeasuredRun &Run : drop_begin(Result.Runs)) {
    const std::optional<Coverage> &C = Run.Covered;
    Runs.add({tag("b", Run.Name), ratioOf(Run.Overhead),
              percentOf(Run.ProtectedLaunches, Run.Launches),
              percent(Run.ProtectedShare), percent(valueOf(C)), interval(C)});
    Points.Builds.push_back(
        {.Name = Run.Name, .Overhead = Run.Overhead, .All = C});
  }
  Markup Text = tag(
      "p", percent(Result.foreignShare()) +
               " of the kernel time is in code that sdcopt did not compile.");
  if (canPlot(Points))
    Text += plotProgram(Points, Result.Device);
  Text += Runs.markup() + tabulateKernels(Result);
  for (const std::string &Note : Result.Notes)
    Text += note(Note);
  return Text;
}

} // namespace sdc::report
