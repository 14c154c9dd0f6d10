// Training data: for each PTX instruction of some programs, what its faults
// did. It is kept as counts beside the PTX, so features are always computed
// afresh.
#ifndef SDCOPT_MEASURE_DATASET_H
#define SDCOPT_MEASURE_DATASET_H

#include "predictor/Features.h"
#include "support/Error.h"

#include <map>
#include <string>
#include <vector>

namespace sdc {

class Dataset {
public:
  /// Each path is a campaign's folder, or a folder that save() wrote.
  static llvm::Expected<Dataset> load(const std::vector<std::string> &Paths);
  llvm::Error save(const std::string &Folder) const;

  /// From every program but LeftOut, each with the same total weight.
  std::vector<Example> examples(llvm::StringRef LeftOut = "") const;
  uint64_t trials() const;
  size_t programs() const;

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
  llvm::Error addLabels(const std::string &Folder);

  /// By program and a hash of the PTX.
  std::map<std::string, Module> Modules;
};

} // namespace sdc

#endif
