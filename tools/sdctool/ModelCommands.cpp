// train, eval, and what makes the built-in model's data.
#include "measure/Dataset.h"
#include "predictor/Model.h"
#include "support/Files.h"
#include "tools/sdctool/Commands.h"

#include "llvm/Support/FormatVariadic.h"

#include <filesystem>

using namespace llvm;

namespace sdc {

static constexpr char DataHelp[] =
    "Campaigns' folders, tables of labels, or folders with a labels.csv";

static std::string modelFileOf(const std::string &From) {
  return From == "built-in" ? "" : From;
}

static Expected<Model> fitModel(const std::string &From,
                                ArrayRef<Example> Examples) {
  if (From.empty())
    return Model::train(Examples);
  SDC_TRY(Base, Model::load(modelFileOf(From)));
  return Base.refine(Examples);
}

/// Writes the model, and the data if SavedData names a folder. Writes nothing
/// if an input, or another of these files, would be lost.
static Error saveTraining(const Dataset &Data, const std::string &SavedData,
                          const std::string &Output, StringRef ModelText,
                          ArrayRef<std::string> Inputs) {
  SDC_CHECK(refuseOverwrite({Output}, Inputs));
  if (SavedData.empty())
    return writeFile(Output, ModelText);
  SDC_TRY(Files, Data.filesToSave(SavedData));
  std::error_code Code;
  const auto Resolved = [&](const std::string &Path) {
    return std::filesystem::weakly_canonical(
        std::filesystem::absolute(Path, Code), Code);
  };
  for (const std::string &Path : make_first_range(Files)) {
    SDC_CHECK(refuseOverwrite({Path}, Inputs));
    if (Resolved(Path) == Resolved(Output) && !Code)
      return fail(Output +
                  ": --save-data writes it too; choose another output");
  }
  SDC_CHECK(makeFolder(SavedData));
  for (const auto &[Path, Contents] : Files)
    SDC_CHECK(writeFile(Path, Contents));
  return writeFile(Output, ModelText);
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
            SDC_TRY(Data, Dataset::load(A->Inputs, {}, printWarning));
            SDC_TRY(Programs, Data.programs(A->Profiles));
            const std::vector<Example> Examples = pool(Programs);
            SDC_TRY(Trained, fitModel(A->From, Examples));
            SDC_TRY(Text, Trained.serialize());
            std::vector<std::string> Read = Data.files(A->Profiles);
            Read.push_back(modelFileOf(A->From));
            SDC_CHECK(saveTraining(Data, A->SavedData, A->Output, Text, Read));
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

/// A command that reads labels, and writes one file.
static Subcommand
addConversion(CLI::App &C, Expected<std::string> (*Convert)(const Dataset &)) {
  auto Inputs = std::make_shared<std::vector<std::string>>();
  auto Output = std::make_shared<std::string>();
  C.add_option("data", *Inputs, DataHelp)->required();
  C.add_option("-o,--output", *Output, "The file to write")->required();
  return {&C, [=]() -> Error {
            SDC_TRY(Data, Dataset::load(*Inputs, {}, printWarning));
            SDC_CHECK(refuseOverwrite({*Output}, Data.files()));
            SDC_TRY(Text, Convert(Data));
            return writeFile(*Output, Text);
          }};
}

Subcommand addRows(CLI::App &App) {
  return addConversion(
      *App.add_subcommand("rows",
                          "Write labels with their features, and no code"),
      [](const Dataset &Data) -> Expected<std::string> {
        SDC_TRY(Programs, Data.programs());
        std::string Table = rowsHeader();
        for (const auto &[Name, Examples] : Programs)
          for (const Example &Row : Examples)
            Table += formatRow(Name, Row);
        return Table;
      });
}

Subcommand addFitRules(CLI::App &App) {
  return addConversion(
      *App.add_subcommand("fit-rules",
                          "Fit the constants of the traced features"),
      [](const Dataset &Data) -> Expected<std::string> {
        const std::vector<LabelledPtx> Code = Data.code();
        if (Code.empty())
          return fail("rules are fitted to labels that name their PTX, and "
                      "these name none");
        SDC_TRY(Found, fitRules(Code));
        errs() << formatv(
            "the trace's mean error falls from {0:F4} to {1:F4}\n",
            Found.Before, Found.After);
        return Found.Best.format();
      });
}

namespace {

struct EvalArguments {
  std::vector<std::string> Inputs, Unseen;
  std::string Output, Profiles, ModelFile;
};

} // namespace

static Expected<Evaluation> score(const EvalArguments &A, const Dataset &Data) {
  const bool LeavesOut = A.Unseen.empty();
  SDC_TRY(Scored, Data.programs(A.Profiles, LeavesOut ? Dataset::Use::Training
                                                      : Dataset::Use::Test));
  if (!A.ModelFile.empty()) {
    SDC_TRY(Given, Model::load(modelFileOf(A.ModelFile)));
    return evaluate(Given, Scored);
  }
  SDC_TRY(Training, Data.programs());
  return LeavesOut ? crossValidate(Training, Scored)
                   : evaluate(Training, Scored);
}

Subcommand addEval(CLI::App &App) {
  auto A = std::make_shared<EvalArguments>();
  CLI::App &C = *App.add_subcommand(
      "eval", "Score the model on programs that it was trained without");
  C.add_option("data", A->Inputs, DataHelp)->required();
  CLI::Option *Test = C.add_option(
      "--test", A->Unseen, "Train on all the data, and score these instead");
  C.add_option("--model", A->ModelFile,
               "Train nothing, and score this model, a file or `built-in`")
      ->excludes(Test);
  C.add_option("--profiles", A->Profiles,
               "Score with this folder's PROGRAM.json profiles");
  C.add_option("-o,--output", A->Output, "Also write the figures as JSON");
  return {&C, [A]() -> Error {
            SDC_TRY(Data, Dataset::load(A->Inputs, A->Unseen, printWarning));
            std::vector<std::string> Read = Data.files(A->Profiles);
            Read.push_back(modelFileOf(A->ModelFile));
            SDC_CHECK(refuseOverwrite({A->Output}, Read));
            SDC_TRY(Result, score(*A, Data));
            outs() << formatEvaluation(Result);
            return A->Output.empty()
                       ? Error::success()
                       : writeFile(A->Output, formatEvaluationJson(Result));
          }};
}

} // namespace sdc
