// Loads a model, which XGBoost trusts once our checks have let it through.
#include "fuzz/Fuzzer.h"
#include "predictor/Model.h"

using namespace llvm;

Error sdc::fuzz(StringRef Input) {
  const std::string Path = scratch().file("model.json");
  cantFail(writeFile(Path, Input));
  return Model::load(Path).takeError();
}
