#include "measure/Measurement.h"

#include "support/Json.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace sdc {

double Measurement::foreignShare() const {
  double Sum = 0;
  for (const MeasuredKernel &Kernel : Kernels)
    Sum += Kernel.Status == ForeignStatus ? Kernel.Seconds : 0;
  return Sum / Runs.front().Seconds;
}

static std::string formatRatio(std::optional<double> Ratio) {
  return Ratio ? formatv("{0:F3}x", *Ratio).str() : "-";
}

static std::string tableOfKernels(const Measurement &Result) {
  constexpr size_t MostRows = 25, LongestName = 60;
  std::string Text = "   time  launches";
  for (const MeasuredRun &Run : drop_begin(Result.Runs))
    Text += formatv(" {0,9}", Run.Name);
  Text += " coverage  status      kernel\n";
  for (const MeasuredKernel &Kernel :
       ArrayRef(Result.Kernels).take_front(MostRows)) {
    Text += formatv("{0,7:P1} {1,9}", Kernel.Seconds / Result.Runs[0].Seconds,
                    Kernel.Launches);
    for (const std::optional<double> Ratio : drop_begin(Kernel.Overheads))
      Text += formatv(" {0,9}", formatRatio(Ratio));
    Text +=
        formatv(" {0,8}  {1,-11} {2}\n", formatShare(valueOf(Kernel.Covered)),
                Kernel.Status, shortName(Kernel.Name).substr(0, LongestName));
  }
  if (Result.Kernels.size() > MostRows)
    Text +=
        formatv("and {0} shorter kernels\n", Result.Kernels.size() - MostRows);
  return Text;
}

std::string formatMeasurementTable(const Measurement &Result) {
  std::string Text = "run         kernel time     ratio  launches protected  "
                     "time protected  coverage\n";
  for (const MeasuredRun &Run : Result.Runs)
    Text +=
        StringRef(
            formatv("{0,-9} {1,10:F3} ms {2,9} {3,19:P1} {4,15:P1} {5,9} {6}",
                    Run.Name, 1e3 * Run.Seconds, formatRatio(Run.Overhead),
                    static_cast<double>(Run.ProtectedLaunches) / Run.Launches,
                    Run.ProtectedShare, formatShare(valueOf(Run.Covered)),
                    formatInterval(Run.Covered))
                .str())
            .rtrim()
            .str() +
        "\n";
  Text += "\n" + tableOfKernels(Result);
  Text += formatv("\nOn {0}. {1:P1} of the kernel time is in code that sdcopt "
                  "did not compile.\n",
                  Result.Device, Result.foreignShare());
  if (Result.Noise)
    Text += formatv("The {0} plain rounds lie within {1:P1} of each other.\n",
                    Result.Rounds, *Result.Noise);
  for (const std::string &Note : Result.Notes)
    Text += Note + "\n";
  return Text;
}

std::string formatMeasurementJson(const Measurement &Result) {
  Json Runs = Json::array(), Kernels = Json::array();
  for (const MeasuredRun &Run : Result.Runs)
    Runs.push_back({{"name", Run.Name},
                    {"seconds", Run.Seconds},
                    {"overhead", Run.Overhead},
                    {"launches", Run.Launches},
                    {"protected_launches", Run.ProtectedLaunches},
                    {"protected_share", Run.ProtectedShare},
                    {"rehearsed_share", Run.RehearsedShare},
                    {"coverage", jsonOf(Run.Covered)}});
  for (const MeasuredKernel &Kernel : Result.Kernels) {
    Json Overheads;
    for (const auto [Run, Ratio] : zip(Result.Runs, Kernel.Overheads))
      Overheads[Run.Name] = orNull(Ratio);
    Kernels.push_back(
        {{"name", Kernel.Name},
         {"demangled", demangle(Kernel.Name)},
         {"status", Kernel.Status},
         {"launches", Kernel.Launches},
         {"seconds", Kernel.Seconds},
         {"overheads", Overheads},
         {"rehearsable", orNull(Kernel.Rehearsable)},
         {"coverage", jsonOf(Kernel.Covered)},
         {"rehearsal_coverage", jsonOf(Kernel.CoveredByRehearsal)}});
  }
  return formatJson({{"version", MeasurementVersion},
                     {"command", Result.Command},
                     {"device", Result.Device},
                     {"rounds", Result.Rounds},
                     {"launch_limit", Result.LaunchLimit},
                     {"trials", Result.Trials},
                     {"noise", orNull(Result.Noise)},
                     {"foreign_share", Result.foreignShare()},
                     {"twin_coverage", jsonOf(Result.Covered)},
                     {"severe_twin_coverage", jsonOf(Result.SevereCovered)},
                     {"rehearsal_coverage", jsonOf(Result.CoveredByRehearsal)},
                     {"runs", Runs},
                     {"kernels", Kernels},
                     {"notes", Result.Notes}});
}

} // namespace sdc
