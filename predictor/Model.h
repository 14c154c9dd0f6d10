// The XGBoost model of SDC proneness, with the severity tree that travels in
// the same file.
#ifndef SDCOPT_PREDICTOR_MODEL_H
#define SDCOPT_PREDICTOR_MODEL_H

#include "predictor/SeverityTree.h"

#include <memory>

namespace sdc {

class Model {
public:
  /// An empty path gives the built-in model.
  static llvm::Expected<Model> load(llvm::StringRef Path);
  static llvm::Expected<Model> train(llvm::ArrayRef<Example> Examples);

  /// XGBoost's JSON format.
  llvm::Expected<std::string> serialize() const;
  /// For each row, the share of its faults that are expected to end as SDC.
  llvm::Expected<std::vector<float>>
  proneness(llvm::ArrayRef<FeatureRow> Rows) const;
  const SeverityTree &severity() const { return Tree; }

private:
  static llvm::Expected<Model> parse(llvm::StringRef Text);
  static llvm::Expected<Model> create(void *TrainingData);

  std::shared_ptr<void> Booster;
  SeverityTree Tree;
};

} // namespace sdc

#endif
