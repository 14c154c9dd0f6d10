// Training data: for each PTX instruction of some programs, what its faults
// did. It is kept as counts beside the PTX, so features are always computed
// afresh.
#ifndef SDCOPT_MEASURE_DATASET_H
#define SDCOPT_MEASURE_DATASET_H

#include "measure/LabelTable.h"
#include "predictor/Evaluation.h"

namespace sdc {

class Dataset {
public:
  /// Each path is a table of labels, a folder with a labels.csv, or a
  /// campaign's folder.
  static llvm::Expected<Dataset> load(const std::vector<std::string> &Paths);
  llvm::Error save(const std::string &Folder) const;

  /// The same, whatever the order of the rows that were read. The folder
  /// Profiles, if given, must hold a PROGRAM.json for each.
  llvm::Expected<LabelledPrograms>
  programs(const std::string &Profiles = "") const;

private:
  struct Module {
    std::string Program, Ptx;
    /// By line of the PTX.
    std::map<unsigned, Label> Labels;
    std::map<unsigned, FeatureRow> Features;
  };

  llvm::Expected<Module &> moduleFor(const std::string &Program,
                                     const std::string &PtxPath);
  llvm::Error addCampaign(const std::string &Folder);
  llvm::Error addLabels(const std::string &Path);

  /// By program and a hash of the PTX.
  std::map<std::string, Module> Modules;
  /// From rows that give their features in place of PTX.
  LabelledPrograms WithoutPtx;
};

} // namespace sdc

#endif
