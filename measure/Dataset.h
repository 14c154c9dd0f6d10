// Training data: for each PTX instruction of some programs, what its faults
// did. It is kept as counts beside the PTX, so features are always computed
// afresh.
#ifndef SDCOPT_MEASURE_DATASET_H
#define SDCOPT_MEASURE_DATASET_H

#include "measure/LabelTable.h"
#include "measure/ProgramNames.h"
#include "passes/proneness/RuleFitting.h"
#include "predictor/Evaluation.h"

namespace sdc {

class Dataset {
public:
  /// Each path is a table of labels, a folder with a labels.csv, or a finished
  /// campaign's folder. What is given twice counts once. The programs of
  /// TestPaths are only to be scored.
  static llvm::Expected<Dataset> load(llvm::ArrayRef<std::string> Paths,
                                      llvm::ArrayRef<std::string> TestPaths,
                                      WarningReceiver Warn);

  /// All that was read, and the profiles that programs() reads from Profiles.
  std::vector<std::string> files(const std::string &Profiles = "") const;
  /// What Folder lacks of the labels and their PTX: each file's path and
  /// contents, the table last.
  llvm::Expected<std::vector<std::pair<std::string, std::string>>>
  filesToSave(const std::string &Folder) const;

  enum class Use : uint8_t { Training, Test };
  /// The same, whatever the order of the rows that were read. The folder
  /// Profiles, if given, must hold a PROGRAM.json for each.
  llvm::Expected<LabelledPrograms> programs(const std::string &Profiles = "",
                                            Use For = Use::Training) const;
  /// The training labels that have their PTX.
  std::vector<LabelledPtx> code() const;

private:
  class Loader;

  struct Module : LabelledPtx {
    std::map<unsigned, FeatureRow> Features;
  };
  struct Labelled {
    /// By program and a hash of the PTX.
    std::map<std::string, Module> Modules;
    /// From rows that give their features in place of PTX.
    LabelledPrograms WithoutPtx;
  };

  Labelled Training, Test;
  std::vector<std::string> Files;
};

} // namespace sdc

#endif
