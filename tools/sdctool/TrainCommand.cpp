#include "measure/Dataset.h"
#include "predictor/Model.h"
#include "support/Files.h"
#include "tools/sdctool/Commands.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace sdc {

Subcommand addTrain(CLI::App &App) {
  struct Arguments {
    std::vector<std::string> Inputs;
    std::string Output, SavedData;
  };
  auto A = std::make_shared<Arguments>();
  CLI::App &C = *App.add_subcommand("train", "Fit a model to injected faults");
  C.add_option("data", A->Inputs, "Folders of campaigns, or of saved labels")
      ->required();
  C.add_option("-o,--output", A->Output, "The model's file")->required();
  C.add_option("--save-data", A->SavedData,
               "Also keep the labels and the PTX in this folder");
  return {&C, [A]() -> Error {
            SDC_TRY(Data, Dataset::load(A->Inputs));
            const std::vector<Example> Examples = Data.examples();
            SDC_TRY(Trained, Model::train(Examples));
            SDC_TRY(Text, Trained.serialize());
            if (!A->SavedData.empty())
              SDC_CHECK(Data.save(A->SavedData));
            SDC_CHECK(writeFile(A->Output, Text));
            outs() << formatv("{0} faults in {1} instructions of {2} programs\n"
                              "Share of SDCs whose error is:\n{3}",
                              Data.trials(), Examples.size(), Data.programs(),
                              Trained.severity().describe());
            return Error::success();
          }};
}

} // namespace sdc
