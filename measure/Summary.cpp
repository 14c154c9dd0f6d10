#include "measure/Summary.h"

#include "support/Json.h"
#include "support/Toolkit.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;

namespace sdc {

static constexpr StringRef Families[] = {"basics", "applications", ""};

Figures figuresOf(const ProgramResult &Program, size_t Build) {
  const BuildResult &Plain = Program.Builds.front(),
                    &Own = Program.Builds[Build];
  Figures F;
  if (Plain.Milliseconds && Own.Milliseconds)
    F.Overhead = *Own.Milliseconds / *Plain.Milliseconds;
  if (!Plain.Faults || !Own.Faults)
    return F;
  F.CrashShare = static_cast<double>(Own.Faults->Outcomes[Outcome::Crash]) /
                 Own.Faults->Outcomes.injected();
  if (Build == 0)
    return F;
  F.All = coverageOf(*Plain.Faults, *Own.Faults, Counting::AllSdcs);
  F.Severe = coverageOf(*Plain.Faults, *Own.Faults, Counting::SevereSdcs);
  F.DetectionRate = detectionRate(*Own.Faults);
  return F;
}

static std::optional<double> meanOf(ArrayRef<Figures> Each,
                                    std::optional<double> Figures::*Which) {
  double Sum = 0, Count = 0;
  for (const Figures &F : Each) {
    Sum += (F.*Which).value_or(0);
    Count += (F.*Which).has_value();
  }
  return Count > 0 ? std::optional(Sum / Count) : std::nullopt;
}

static std::optional<Coverage> meanOf(ArrayRef<Figures> Each,
                                      std::optional<Coverage> Figures::*Which) {
  double Sum = 0, Below = 0, Above = 0, Count = 0;
  for (const Figures &F : Each)
    if (const std::optional<Coverage> &C = F.*Which) {
      Sum += C->Value;
      Below = std::hypot(Below, C->Value - C->Low);
      Above = std::hypot(Above, C->High - C->Value);
      ++Count;
    }
  if (Count == 0)
    return std::nullopt;
  return Coverage{Sum / Count, (Sum - Below) / Count, (Sum + Above) / Count};
}

SuiteFigures summarise(ArrayRef<ProgramResult> Programs, size_t Build,
                       StringRef Family) {
  SuiteFigures Suite;
  std::vector<Figures> Each;
  double Slowest = 0, Least = INFINITY;
  for (const ProgramResult &Program : Programs) {
    if (!Family.empty() && Program.Family != Family)
      continue;
    Figures &F = Each.emplace_back(figuresOf(Program, Build));
    if (F.Overhead > Slowest)
      std::tie(Slowest, Suite.Slowest) = std::tie(*F.Overhead, Program.Name);
    if (F.All && F.All->Value < Least)
      std::tie(Least, Suite.LeastCovered) =
          std::tie(F.All->Value, Program.Name);
    if (F.Overhead)
      F.Overhead = std::log(*F.Overhead);
  }
  Suite.Mean = {meanOf(Each, &Figures::Overhead),
                meanOf(Each, &Figures::DetectionRate),
                meanOf(Each, &Figures::CrashShare), meanOf(Each, &Figures::All),
                meanOf(Each, &Figures::Severe)};
  if (Suite.Mean.Overhead)
    Suite.Mean.Overhead = std::exp(*Suite.Mean.Overhead);
  return Suite;
}

static std::string percent(std::optional<double> Share) {
  return Share ? formatv("{0:P1}", *Share).str() : "-";
}

static std::string formatFigures(const Figures &F) {
  return formatv(
      "{0,7} {1,8} {2,13} {3,7} {4,9} {5,7}",
      F.Overhead ? formatv("{0:F2}x", *F.Overhead).str() : "-",
      F.All ? percent(F.All->Value) : "-",
      F.All ? formatv("({0:F1}-{1:F1})", 100 * F.All->Low, 100 * F.All->High)
                  .str()
            : "",
      F.Severe ? percent(F.Severe->Value) : "-", percent(F.DetectionRate),
      percent(F.CrashShare));
}

std::string formatBenchTable(const BenchResults &Results) {
  constexpr char Start[] = "{0,-13} {1,-7} {2,10} {3,9}";
  std::string Text =
      formatv(Start, "program", "build", "protected", "registers");
  if (Results.Device)
    Text += "    time coverage  95% interval  severe detection crashes";
  for (const ProgramResult &Program : Results.Programs)
    for (const auto [Index, Build] : enumerate(Program.Builds)) {
      Text += "\n" + formatv(Start, Index ? "" : Program.Name, Build.name(),
                             Index ? formatv("{0}/{1}", Build.Protected,
                                             Build.Instructions)
                                         .str()
                                   : "",
                             Build.Registers)
                         .str();
      if (Results.Device)
        Text += " " + formatFigures(figuresOf(Program, Index));
    }
  if (!Results.Device)
    return Text +
           "\nNo GPU was found, so time and coverage are not measured.\n";

  const std::vector<BuildResult> &Builds = Results.Programs.front().Builds;
  Text += "\n";
  for (const StringRef Family : Families)
    for (size_t Index = 1; Index < Builds.size(); ++Index) {
      const SuiteFigures Suite = summarise(Results.Programs, Index, Family);
      const StringRef Name = Family.empty() ? "suite" : Family;
      Text +=
          "\n" +
          formatv(Start, Index == 1 ? Name : "", Builds[Index].name(), "", "")
              .str() +
          " " + formatFigures(Suite.Mean);
      if (Family.empty() && !Suite.Slowest.empty())
        Text += "  slowest: " + Suite.Slowest;
      if (Family.empty() && !Suite.LeastCovered.empty())
        Text += "  least covered: " + Suite.LeastCovered;
    }
  return Text + "\nEvery build gave nvcc's bits on " + Results.Device->Name +
         ".\n";
}

template <typename T> static Json orNull(const std::optional<T> &Value) {
  return Value ? Json(*Value) : Json();
}

static Json toJson(const Figures &F, const std::string &Build) {
  const auto Interval = [](const std::optional<Coverage> &C) {
    return C ? Json{{"value", C->Value}, {"low", C->Low}, {"high", C->High}}
             : Json();
  };
  return {{"build", Build},
          {"overhead", orNull(F.Overhead)},
          {"coverage", Interval(F.All)},
          {"severe_coverage", Interval(F.Severe)},
          {"detection_rate", orNull(F.DetectionRate)},
          {"crash_share", orNull(F.CrashShare)}};
}

static Json toJson(const ProgramResult &Program, size_t Index) {
  const BuildResult &Build = Program.Builds[Index];
  Json J = toJson(figuresOf(Program, Index), Build.name());
  J.update({{"registers", Build.Registers},
            {"instructions", Index ? Json(Build.Instructions) : Json()},
            {"protected", Build.Protected},
            {"milliseconds", orNull(Build.Milliseconds)},
            {"kernel_milliseconds", Build.KernelMilliseconds}});
  if (!Build.Faults)
    return J;
  J["executions"] = Build.Faults->Executions;
  J["severe_sdcs"] = Build.Faults->Severe;
  for (const auto [Name, Count] :
       zip(OutcomeNames, Build.Faults->Outcomes.Counts))
    J["outcomes"][Name.str()] = Count;
  return J;
}

std::string formatBenchJson(const BenchResults &Results,
                            const BenchOptions &Options) {
  Json J{{"version", 1},
         {"sdcopt", SDCOPT_VERSION},
         {"device", Results.Device ? Json(Results.Device->Name) : Json()},
         {"architecture",
          Results.Device ? Json(Results.Device->Architecture) : Json()},
         {"toolkit", toolkitRelease()},
         {"trials", Options.Trials},
         {"rounds", Options.Rounds},
         {"tolerance", Options.Tolerance},
         {"unfinished", Results.Unfinished}};
  for (const ProgramResult &Program : Results.Programs) {
    Json Entry{{"name", Program.Name}, {"family", Program.Family}};
    for (size_t Index = 0; Index < Program.Builds.size(); ++Index)
      Entry["builds"].push_back(toJson(Program, Index));
    J["programs"].push_back(Entry);
  }
  for (const StringRef Family : Families)
    for (const auto [Index, Build] :
         drop_begin(enumerate(Results.Programs.front().Builds))) {
      const SuiteFigures Suite = summarise(Results.Programs, Index, Family);
      Json Entry = toJson(Suite.Mean, Build.name());
      Entry.update(
          {{"slowest", Suite.Slowest}, {"least_covered", Suite.LeastCovered}});
      J["means"][Family.empty() ? "suite" : Family.str()].push_back(Entry);
    }
  return formatJson(J);
}

} // namespace sdc
