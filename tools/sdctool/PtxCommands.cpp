// harden, lift, emit and features: one file in, one file out.
#include "driver/ReportFiles.h"
#include "driver/Supervisor.h"
#include "passes/Harden.h"
#include "passes/interface/IrText.h"
#include "passes/proneness/FeatureTable.h"
#include "support/Files.h"
#include "tools/sdctool/Commands.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace sdc {

using Conversion = std::function<Expected<std::string>(
    StringRef Ptx, const std::string &File)>;

static Subcommand addConversion(
    CLI::App &App, const std::string &Name, const std::string &Help,
    const Conversion &Convert,
    const std::function<std::vector<std::string>()> &OtherInputs = nullptr) {
  CLI::App *Command = App.add_subcommand(Name, Help);
  auto Paths = std::make_shared<std::pair<std::string, std::string>>("", "-");
  Command->add_option("input", Paths->first, "A PTX file")->required();
  Command->add_option("-o,--output", Paths->second,
                      "Where to write (default: standard output)");
  return {Command, [=]() -> Error {
            std::vector<std::string> Inputs{Paths->first};
            if (OtherInputs)
              append_range(Inputs, OtherInputs());
            SDC_CHECK(refuseOverwrite({Paths->second}, Inputs));
            SDC_TRY(Ptx, readFile(Paths->first));
            SDC_TRY(Converted, Convert(Ptx, Paths->first));
            return writeFile(Paths->second, Converted);
          }};
}

Subcommand addLift(CLI::App &App) {
  return addConversion(App, "lift", "Print the IR that the passes see",
                       liftToText);
}

Subcommand addEmit(CLI::App &App) {
  const Subcommand Emit =
      addConversion(App, "emit", "Turn that IR back into PTX", emitFromText);
  Emit.Arguments->get_option("input")->description(
      "What `sdctool lift` or `opt` wrote");
  return Emit;
}

Subcommand addFeatures(CLI::App &App) {
  auto Profile = std::make_shared<std::string>();
  const Subcommand Features = addConversion(
      App, "features", "Write each instruction's features as CSV",
      [=](StringRef Ptx, const std::string &File) -> Expected<std::string> {
        SDC_TRY(Rows, extractFeatures(Ptx, File, *Profile));
        return formatFeatures(Rows);
      },
      [=] { return std::vector{*Profile}; });
  Features.Arguments->add_option("--profile", *Profile,
                                 "What `sdctool profile` measured");
  return Features;
}

Subcommand addHarden(CLI::App &App) {
  auto Options = std::make_shared<HardenOptions>();
  auto Build = std::make_shared<BuildContext>();
  const Subcommand Harden = addConversion(
      App, "harden", "Harden a PTX module",
      [=](StringRef Ptx, const std::string &File) -> Expected<std::string> {
        Build->PtxName = Build->SourceName = File;
        SDC_CHECK(
            refuseOverwrite({Options->ReportPath},
                            {File, Options->ModelPath, Options->ProfilePath}));
        const driver::Supervisor Watch;
        SDC_TRY(Result, harden(Ptx, *Options, *Build));
        if (const auto Unmatched =
                warnOfUnmatchedInclude(*Options, Result.Functions))
          Result.Warnings.push_back(*Unmatched);
        for (const std::string &Warning : Result.Warnings)
          printWarning(Warning);
        SDC_CHECK(driver::saveReport(Options->ReportPath, Result.Functions));
        return std::move(Result.Ptx);
      },
      [=] { return std::vector{Options->ModelPath, Options->ProfilePath}; });

  CLI::App &Command = *Harden.Arguments;
  for (const HardenFlag &Flag : hardenFlags()) {
    const std::string Name = "--" + Flag.Name.str();
    if (Flag.Placeholder.empty()) {
      Command.add_flag_callback(
          Name, [=, &Flag] { cantFail(Flag.Apply(*Options, "")); },
          Flag.Help.str());
      continue;
    }
    Command.add_option(Name)
        ->description(Flag.Help.str())
        ->type_name(Flag.Placeholder.str())
        ->take_all()
        ->each([=, &Flag](const std::string &Value) {
          if (Error Failure = Flag.Apply(*Options, Value))
            throw CLI::ValidationError(toString(std::move(Failure)));
        });
  }
  Command
      .add_option("--arch", Build->Architectures,
                  "The GPU to assemble for (default: the module's .target)")
      ->allow_extra_args(false);
  Command.add_option("--ptxas", Build->Ptxas,
                     "The ptxas that will assemble it");
  Command
      .add_option("--ptxas-flag", Build->PtxasFlags,
                  "A flag that ptxas will get, as in --ptxas-flag=-O2")
      ->allow_extra_args(false);
  Command
      .add_option("--print-after", Options->PrintAfter,
                  "Print the IR after this pass, on standard error")
      ->allow_extra_args(false)
      ->check([](const std::string &Name) {
        return is_contained(passNames(), Name)
                   ? ""
                   : "the passes are " + join(passNames(), ", ");
      });
  // An empty group hides it from --help.
  Command.add_flag("--naive-copies", Options->NaiveCopies)->group("");
  return Harden;
}

} // namespace sdc
