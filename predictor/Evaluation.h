// Scores the method on programs that its model has not seen. docs/model.md
// defines the figures.
#ifndef SDCOPT_PREDICTOR_EVALUATION_H
#define SDCOPT_PREDICTOR_EVALUATION_H

#include "predictor/Features.h"
#include "predictor/Statistics.h"
#include "support/Error.h"

#include "llvm/ADT/StringSet.h"

#include <map>
#include <string>

namespace sdc {

class Model;

/// By name.
using LabelledPrograms = std::map<std::string, std::vector<Example>>;

/// Of all but LeftOut, each program with the same total weight.
std::vector<Example> pool(const LabelledPrograms &Programs,
                          const llvm::StringSet<> &LeftOut = {});

inline constexpr std::array CoverageLevels{0.5, 0.7, 0.8, 0.9, 0.95, 0.99};
inline constexpr size_t NinetyPercent = 3;

struct Evaluation {
  struct Method {
    std::string Name;
    /// Empty for a method that only ranks.
    std::optional<Accuracy> Rates;
    /// To reach each of CoverageLevels, as a mean over programs.
    std::array<double, CoverageLevels.size()> Costs{};
  };
  /// The costs of covering 90% of the SDCs above Tolerance.
  struct Severity {
    double Tolerance = 0, ShareError = 0;
    double BySevere = 0, BySdc = 0, ByOracle = 0;
  };
  /// On the instructions outside a Share that was labelled.
  struct Refinement {
    double Share = 0;
    Accuracy Before, After;
  };

  /// The model first, then the baselines, then other models.
  std::vector<Method> Methods;
  /// The model, on each program alone.
  std::vector<Method> Programs;
  std::vector<CalibrationBin> Calibration;
  std::vector<Severity> Severities;
  std::vector<Refinement> Refinements;
};

/// Scores each of Scored by a model of other programs in Training.
llvm::Expected<Evaluation> crossValidate(const LabelledPrograms &Training,
                                         const LabelledPrograms &Scored);
llvm::Expected<Evaluation> evaluate(const LabelledPrograms &Training,
                                    const LabelledPrograms &Unseen);
/// Scores a model as it is, beside the built-in one.
llvm::Expected<Evaluation> evaluate(const Model &Given,
                                    const LabelledPrograms &Scored);

std::string formatEvaluation(const Evaluation &Result);
std::string formatEvaluationJson(const Evaluation &Result);

} // namespace sdc

#endif
