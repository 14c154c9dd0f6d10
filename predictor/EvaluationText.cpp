// An evaluation as tables, and as JSON.
#include "predictor/Evaluation.h"
#include "support/Json.h"

#include "llvm/Support/FormatAdapters.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace sdc {

static std::string formatMethods(StringRef Title,
                                 ArrayRef<Evaluation::Method> Methods) {
  size_t Width = 20;
  for (const Evaluation::Method &M : Methods)
    Width = std::max(Width, M.Name.size());
  std::string Text =
      formatv("{0} error precision recall    F1   rank  cost to cover",
              fmt_align(Title, AlignStyle::Left, Width));
  for (const double Share : CoverageLevels)
    Text += formatv("{0,6:P0}", Share);
  for (const Evaluation::Method &M : Methods) {
    Text += formatv("\n{0}", fmt_align(M.Name, AlignStyle::Left, Width));
    Text +=
        !M.Rates || !M.Rates->Instructions
            ? std::string(51, ' ')
            : formatv("{0,6:F3}{1,10:F3}{2,7:F3}{3,6:F3}{4,7:F3}{5,15}",
                      M.Rates->MeanError, M.Rates->Precision, M.Rates->Recall,
                      M.Rates->F1, M.Rates->RankCorrelation, "")
                  .str();
    for (const double Cost : M.Costs)
      Text += formatv("{0,6:F3}", Cost);
  }
  return Text + "\n\n";
}

std::string formatEvaluation(const Evaluation &Result) {
  const Accuracy &Rates = *Result.Methods.front().Rates;
  std::string Text = formatMethods("program", Result.Programs) +
                     formatMethods("method", Result.Methods);
  Text += formatv("{0} instructions have {1} trials or more. Calling them all "
                  "prone gives an F1 of {2:F3}.\n\n"
                  "calibration: instructions predicted measured\n",
                  Rates.Instructions, LeastTrials, Rates.AllProneF1);
  for (const auto &[Count, Mean] : Result.Calibration)
    if (Count)
      Text += formatv("{0,25}{1,10:F3}{2,9:F3}\n", Count, Mean.Predicted,
                      Mean.Measured);
  if (!Result.Severities.empty())
    Text += "\ntolerance  error of the share  cost to cover 90% of severe "
            "SDCs: severe    sdc oracle\n";
  for (const Evaluation::Severity &S : Result.Severities)
    Text += formatv("{0,9:P1}{1,20:F3}{2,42:F3}{3,7:F3}{4,7:F3}\n", S.Tolerance,
                    S.ShareError, S.BySevere, S.BySdc, S.ByOracle);
  Text += "\nlabelled  on the rest, before and after refining: error"
          "           F1         rank\n";
  for (const auto &[Share, Before, After] : Result.Refinements)
    Text +=
        formatv("{0,8:P0}{1,41:F3}{2,6:F3}{3,7:F3}{4,6:F3}{5,7:F3}{6,6:F3}\n",
                Share, Before.MeanError, After.MeanError, Before.F1, After.F1,
                Before.RankCorrelation, After.RankCorrelation);
  return Text;
}

static Json accuracyJson(const std::optional<Accuracy> &A) {
  if (!A || !A->Instructions)
    return {};
  return {{"instructions", A->Instructions},
          {"mean_error", A->MeanError},
          {"precision", A->Precision},
          {"recall", A->Recall},
          {"f1", A->F1},
          {"all_prone_f1", A->AllProneF1},
          {"rank_correlation", A->RankCorrelation}};
}

std::string formatEvaluationJson(const Evaluation &Result) {
  Json J{{"version", 1}, {"coverage_levels", CoverageLevels}};
  for (const auto &[Key, List] : {std::pair("methods", &Result.Methods),
                                  std::pair("by_program", &Result.Programs)})
    for (const Evaluation::Method &M : *List)
      J[Key].push_back({{"name", M.Name},
                        {"accuracy", accuracyJson(M.Rates)},
                        {"costs", M.Costs}});
  for (const auto &[Count, Mean] : Result.Calibration)
    J["calibration"].push_back({{"instructions", Count},
                                {"predicted", Mean.Predicted},
                                {"measured", Mean.Measured}});
  J["severity"] = Json::array();
  for (const Evaluation::Severity &S : Result.Severities)
    J["severity"].push_back({{"tolerance", S.Tolerance},
                             {"share_error", S.ShareError},
                             {"cost_by_severe", S.BySevere},
                             {"cost_by_sdc", S.BySdc},
                             {"cost_by_oracle", S.ByOracle}});
  for (const auto &[Share, Before, After] : Result.Refinements)
    J["refinement"].push_back({{"share", Share},
                               {"before", accuracyJson(Before)},
                               {"after", accuracyJson(After)}});
  return formatJson(J);
}

} // namespace sdc
