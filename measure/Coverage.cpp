#include "measure/Coverage.h"

#include "measure/Comparability.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace sdc {

Tally Tally::of(const Campaign &Results, llvm::StringRef Kernel) {
  Tally T;
  for (const LaunchRecord &Launch : Results.Launches)
    if (Kernel.empty() || Launch.Kernel == Kernel)
      T.Executions += Launch.weightedExecutions();
  for (const Trial &Row : Results.Trials) {
    if (!Kernel.empty() && Row.Kernel != Kernel)
      continue;
    T.Outcomes.add(Row);
    if (Row.Result != Outcome::Sdc)
      continue;
    T.Errors.push_back(Row.Error.value_or(INFINITY));
    ++T.SdcsByKernel[Row.Kernel];
  }
  return T;
}

uint64_t Tally::severe(double Tolerance) const {
  return std::ranges::count_if(Errors, [&](double E) { return E > Tolerance; });
}

namespace {

/// A share, with Wilson's 95% interval, which holds at a count of zero too.
struct Share {
  Share(double Count, double Trials) : Value(Count / Trials) {
    constexpr double Z = 1.959964;
    const double Centre = (Count + Z * Z / 2) / (Trials + Z * Z);
    const double Half =
        Z * std::sqrt(Count * (1 - Value) + Z * Z / 4) / (Trials + Z * Z);
    Below = std::max(Value - (Centre - Half), 0.0);
    Above = Centre + Half - Value;
  }
  double Value, Below, Above;
};

} // namespace

std::optional<Coverage> coverageOf(const Tally &Plain, const Tally &Hardened,
                                   std::optional<double> Tolerance) {
  const auto SdcsIn = [&](const Tally &T) {
    return Tolerance ? T.severe(*Tolerance) : T.Outcomes[Outcome::Sdc];
  };
  if (SdcsIn(Plain) < LeastPlainSdcs || !Hardened.Outcomes.injected())
    return std::nullopt;
  const Share Before(SdcsIn(Plain), Plain.Outcomes.injected()),
      After(SdcsIn(Hardened), Hardened.Outcomes.injected());
  // A longer program is hit more often, so added instructions earn nothing.
  const double Scale = static_cast<double>(Hardened.Executions) /
                       Plain.Executions / Before.Value;
  const double Left = Scale * After.Value;
  // The two campaigns are independent, so their errors add in squares.
  return Coverage{
      1 - Left,
      1 - Left -
          std::hypot(Scale * After.Above, Left * Before.Below / Before.Value),
      std::min(1.0, 1 - Left +
                        std::hypot(Scale * After.Below,
                                   Left * Before.Above / Before.Value))};
}

std::optional<double> detectionRate(const Tally &Hardened) {
  const double Detected = Hardened.Outcomes[Outcome::Detected],
               Missed = Hardened.Outcomes[Outcome::Sdc];
  if (Detected + Missed == 0)
    return std::nullopt;
  return Detected / (Detected + Missed);
}

std::vector<CoverageRow> coverageByKernel(const Campaign &Plain,
                                          const Campaign &Hardened,
                                          double Tolerance) {
  auto Kernels = injectedKernels(Plain).takeVector();
  Kernels.emplace_back();
  const bool HasSevere = errorsCompare(Plain, Hardened);
  std::vector<CoverageRow> Rows;
  for (const llvm::StringRef Kernel : Kernels) {
    const Tally Before = Tally::of(Plain, Kernel),
                After = Tally::of(Hardened, Kernel);
    Rows.push_back(
        {Kernel.str(), coverageOf(Before, After),
         HasSevere ? coverageOf(Before, After, Tolerance) : std::nullopt,
         detectionRate(After)});
  }
  return Rows;
}

Json jsonOf(const std::optional<Coverage> &C) {
  return C ? Json{{"value", C->Value}, {"low", C->Low}, {"high", C->High}}
           : Json();
}

std::string formatShare(std::optional<double> Share) {
  return Share ? llvm::formatv("{0:P1}", *Share).str() : "-";
}

std::string formatInterval(const std::optional<Coverage> &C) {
  return C ? llvm::formatv("({0:F1}-{1:F1})", 100 * C->Low, 100 * C->High).str()
           : "";
}

} // namespace sdc
