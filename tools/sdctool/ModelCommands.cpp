// train and eval.
#include "measure/Dataset.h"
#include "predictor/Model.h"
#include "support/Files.h"
#include "tools/sdctool/Commands.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace sdc {

static constexpr char DataHelp[] =
    "Campaigns' folders, tables of labels, or folders with a labels.csv";

static Expected<Model> fitModel(const std::string &From,
                                ArrayRef<Example> Examples) {
  if (From.empty())
    return Model::train(Examples);
  SDC_TRY(Base, Model::load(From == "built-in" ? "" : From));
  return Base.refine(Examples);
}

Subcommand addTrain(CLI::App &App) {
  struct Arguments {
    std::vector<std::string> Inputs;
    std::string Output, SavedData, From, Profiles;
  };
  auto A = std::make_shared<Arguments>();
  CLI::App &C = *App.add_subcommand("train", "Fit a model to injected faults");
  C.add_option("data", A->Inputs, DataHelp)->required();
  C.add_option("-o,--output", A->Output, "The model's file")->required();
  C.add_option("--from", A->From,
               "Refine this model, a file or `built-in`, with the data");
  C.add_option("--profiles", A->Profiles,
               "Take the features from this folder's PROGRAM.json profiles");
  C.add_option("--save-data", A->SavedData,
               "Also keep the labels and the PTX in this folder");
  return {&C, [A]() -> Error {
            SDC_TRY(Data, Dataset::load(A->Inputs));
            SDC_TRY(Programs, Data.programs(A->Profiles));
            const std::vector<Example> Examples = pool(Programs);
            SDC_TRY(Trained, fitModel(A->From, Examples));
            SDC_TRY(Text, Trained.serialize());
            if (!A->SavedData.empty())
              SDC_CHECK(Data.save(A->SavedData));
            SDC_CHECK(writeFile(A->Output, Text));
            uint64_t Trials = 0, Measured = 0;
            for (const Example &E : Examples) {
              Trials += E.Outcomes.Trials;
              Measured += E.Outcomes.Measured;
            }
            outs() << formatv(
                "{0} faults in {1} instructions of {2} programs\n", Trials,
                Examples.size(), Programs.size());
            outs() << (Measured ? "Share of SDCs whose error is:\n" +
                                      Trained.severity().describe()
                                : "The data gives no errors, so the severity "
                                  "tree is not fitted to it.\n");
            return Error::success();
          }};
}

Subcommand addEval(CLI::App &App) {
  struct Arguments {
    std::vector<std::string> Inputs, Unseen;
    std::string Output, Profiles;
  };
  auto A = std::make_shared<Arguments>();
  CLI::App &C = *App.add_subcommand(
      "eval", "Score the model on programs that it was trained without");
  C.add_option("data", A->Inputs, DataHelp)->required();
  C.add_option("--test", A->Unseen,
               "Train on all the data, and score these instead");
  C.add_option("--profiles", A->Profiles,
               "Score with this folder's PROGRAM.json profiles");
  C.add_option("-o,--output", A->Output, "Also write the figures as JSON");
  return {&C, [A]() -> Error {
            SDC_TRY(Data, Dataset::load(A->Inputs));
            SDC_TRY(Unseen, Dataset::load(A->Unseen));
            const bool LeavesOut = A->Unseen.empty();
            SDC_TRY(Training, Data.programs());
            SDC_TRY(Scored, (LeavesOut ? Data : Unseen).programs(A->Profiles));
            SDC_TRY(Result, LeavesOut ? crossValidate(Training, Scored)
                                      : evaluate(Training, Scored));
            outs() << formatEvaluation(Result);
            return A->Output.empty()
                       ? Error::success()
                       : writeFile(A->Output, formatEvaluationJson(Result));
          }};
}

} // namespace sdc
