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
  /// On all features, if Columns is empty. Where no error was measured, the
  /// severity tree is the built-in one.
  static llvm::Expected<Model> train(llvm::ArrayRef<Example> Examples,
                                     std::vector<Feature> Columns = {});
  /// This model, corrected as far as a few examples warrant.
  llvm::Expected<Model> refine(llvm::ArrayRef<Example> Examples) const;

  /// XGBoost's JSON format.
  llvm::Expected<std::string> serialize() const;
  /// For each row, the share of its faults that are expected to end as SDC.
  llvm::Expected<std::vector<float>>
  proneness(llvm::ArrayRef<FeatureRow> Rows) const;
  const SeverityTree &severity() const { return Tree; }

private:
  struct Recipe;

  static llvm::Expected<Model> parse(llvm::StringRef Text);
  llvm::Error createBooster();
  llvm::Error boost(llvm::ArrayRef<Example> Examples, const Recipe &How);

  std::shared_ptr<void> Booster;
  /// The booster's inputs, in its order.
  std::vector<Feature> Columns;
  /// The value of a feature that the booster takes as missing.
  float Missing = NAN;
  SeverityTree Tree;
  /// Of its file, for messages.
  std::string Path;
};

} // namespace sdc

#endif
