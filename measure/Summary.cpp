#include "measure/Summary.h"

#include "support/Json.h"
#include "support/Toolkit.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;

namespace sdc {

static constexpr StringRef Families[] = {"basics", "applications", ""};

/// The mean of a prediction over Build's kernels, by Weight.
static std::optional<double>
predicted(const BuildResult &Build, double Prediction::*Which,
          function_ref<double(const FunctionReport &)> Weight) {
  double Sum = 0, Total = 0;
  for (const FunctionReport &F : Build.Functions) {
    Sum += Weight(F) * F.Predicted.*Which;
    Total += Weight(F);
  }
  return Total > 0 ? std::optional(Sum / Total) : std::nullopt;
}

/// A benchmark times a kernel under its bare name.
static double millisecondsOf(const FunctionReport &Kernel,
                             const BuildResult &Build) {
  StringRef Name = Kernel.Demangled;
  Name.consume_front("void ");
  const auto Found = Build.KernelMilliseconds.find(
      Name.take_front(Name.find_first_of("<(")).str());
  return Found == Build.KernelMilliseconds.end() ? 0 : Found->second;
}

static unsigned sumOf(const BuildResult &Build,
                      unsigned FunctionReport::*Count) {
  unsigned Sum = 0;
  for (const FunctionReport &F : Build.Functions)
    Sum += F.*Count;
  return Sum;
}

Figures figuresOf(const ProgramResult &Program, size_t Build) {
  const BuildResult &Plain = Program.Builds.front(),
                    &Own = Program.Builds[Build];
  Figures F;
  if (Plain.Milliseconds && Own.Milliseconds)
    F.Overhead = *Own.Milliseconds / *Plain.Milliseconds;
  if (Plain.Joules && Own.Joules)
    F.Energy = *Own.Joules / *Plain.Joules;
  F.PredictedOverhead =
      predicted(Own, &Prediction::Time, [&](const FunctionReport &K) {
        return millisecondsOf(K, Plain);
      });
  if (!Plain.Faults || !Own.Faults)
    return F;
  F.CrashShare = static_cast<double>(Own.Faults->Outcomes[Outcome::Crash]) /
                 Own.Faults->Outcomes.injected();
  if (Build == 0)
    return F;
  F.All = coverageOf(*Plain.Faults, *Own.Faults);
  F.Severe = coverageOf(*Plain.Faults, *Own.Faults, Own.Hardening->Tolerance);
  F.PredictedCoverage =
      predicted(Own, &Prediction::Coverage, [&](const FunctionReport &K) {
        const auto Found = Plain.Faults->SdcsByKernel.find(K.Name);
        return Found == Plain.Faults->SdcsByKernel.end() ? 0 : Found->second;
      });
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
  constexpr std::array Ratios{&Figures::Overhead, &Figures::Energy,
                              &Figures::PredictedOverhead};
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
    for (const auto Ratio : Ratios)
      if (F.*Ratio)
        F.*Ratio = std::log(*(F.*Ratio));
  }
  Suite.Mean = {meanOf(Each, &Figures::Overhead),
                meanOf(Each, &Figures::Energy),
                meanOf(Each, &Figures::DetectionRate),
                meanOf(Each, &Figures::CrashShare),
                meanOf(Each, &Figures::All),
                meanOf(Each, &Figures::Severe),
                meanOf(Each, &Figures::PredictedOverhead),
                meanOf(Each, &Figures::PredictedCoverage)};
  for (const auto Ratio : Ratios)
    if (Suite.Mean.*Ratio)
      Suite.Mean.*Ratio = std::exp(*(Suite.Mean.*Ratio));
  return Suite;
}

static std::string times(std::optional<double> Ratio) {
  return Ratio ? formatv("{0:F2}x", *Ratio).str() : "-";
}

static std::string formatFigures(const Figures &F) {
  return formatv("{0,7} {1,6} {2,8} {3,13} {4,7} {5,9} {6,7} {7,9} {8,6}",
                 times(F.Overhead), times(F.Energy),
                 formatShare(valueOf(F.All)), formatInterval(F.All),
                 formatShare(valueOf(F.Severe)), formatShare(F.DetectionRate),
                 formatShare(F.CrashShare), times(F.PredictedOverhead),
                 formatShare(F.PredictedCoverage));
}

std::string formatBenchTable(const BenchResults &Results) {
  size_t Widest = 7;
  for (const BuildResult &Build : Results.Programs.front().Builds)
    Widest = std::max(Widest, Build.Name.size());
  const std::string Layout =
      "{0,-13} {1,-" + std::to_string(Widest) + "} {2,10} {3,9}";
  const char *Start = Layout.c_str();
  std::string Text =
      formatv(Start, "program", "build", "protected", "registers");
  if (Results.Device)
    Text += "    time energy coverage  95% interval  severe detection crashes "
            "predicted";
  for (const ProgramResult &Program : Results.Programs)
    for (const auto [Index, Build] : enumerate(Program.Builds)) {
      Text += "\n" +
              formatv(Start, Index ? "" : Program.Name, Build.Name,
                      Build.Hardening
                          ? formatv("{0}/{1}",
                                    sumOf(Build, &FunctionReport::Protected),
                                    sumOf(Build, &FunctionReport::Instructions))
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
      Text += "\n" +
              formatv(Start, Index == 1 ? Name : "", Builds[Index].Name, "", "")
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

static Json toJson(const Figures &F, const std::string &Build) {
  return {{"build", Build},
          {"overhead", orNull(F.Overhead)},
          {"energy", orNull(F.Energy)},
          {"coverage", jsonOf(F.All)},
          {"severe_coverage", jsonOf(F.Severe)},
          {"detection_rate", orNull(F.DetectionRate)},
          {"crash_share", orNull(F.CrashShare)},
          {"predicted_overhead", orNull(F.PredictedOverhead)},
          {"predicted_coverage", orNull(F.PredictedCoverage)}};
}

static Json toJson(const ProgramResult &Program, size_t Index,
                   double Tolerance) {
  const BuildResult &Build = Program.Builds[Index];
  Json J = toJson(figuresOf(Program, Index), Build.Name);
  J.update({{"registers", Build.Registers},
            {"instructions",
             Build.Hardening ? Json(sumOf(Build, &FunctionReport::Instructions))
                             : Json()},
            {"protected", sumOf(Build, &FunctionReport::Protected)},
            {"joules", orNull(Build.Joules)},
            {"milliseconds", orNull(Build.Milliseconds)},
            {"kernel_milliseconds", Build.KernelMilliseconds}});
  if (!Build.Faults)
    return J;
  J["executions"] = Build.Faults->Executions;
  J["severe_sdcs"] = Build.Faults->severe(
      Build.Hardening ? Build.Hardening->Tolerance : Tolerance);
  for (const auto [Name, Count] :
       zip(ArrayRef(OutcomeNames).drop_back(), Build.Faults->Outcomes.Counts))
    J["outcomes"][Name.str()] = Count;
  return J;
}

std::string formatBenchJson(const BenchResults &Results,
                            const BenchOptions &Options) {
  Json J{{"version", BenchVersion},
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
      Entry["builds"].push_back(toJson(Program, Index, Options.Tolerance));
    J["programs"].push_back(Entry);
  }
  for (const StringRef Family : Families)
    for (const auto [Index, Build] :
         drop_begin(enumerate(Results.Programs.front().Builds))) {
      const SuiteFigures Suite = summarise(Results.Programs, Index, Family);
      Json Entry = toJson(Suite.Mean, Build.Name);
      Entry.update(
          {{"slowest", Suite.Slowest}, {"least_covered", Suite.LeastCovered}});
      J["means"][Family.empty() ? "suite" : Family.str()].push_back(Entry);
    }
  return formatJson(J);
}

} // namespace sdc
