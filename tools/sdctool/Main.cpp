#include "tools/sdctool/Commands.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace sdc;

void sdc::printWarning(const std::string &Text) {
  llvm::errs() << "sdctool: warning: " << Text << '\n';
}

CLI::Validator sdc::oneOf(ArrayRef<StringRef> Names) {
  return {[Names](std::string &Value) -> std::string {
            const StringRef *Found = find(Names, Value);
            if (Found == Names.end())
              return "expected " + join(Names, ", ") + ", not '" + Value + "'";
            Value = utostr(Found - Names.begin());
            return "";
          },
          join(Names, "|")};
}

int main(int Count, char **Arguments) {
  CLI::App App("Hardens PTX, injects faults and trains models for sdcopt.",
               "sdctool");
  App.set_version_flag("--version", "sdctool " SDCOPT_VERSION);
  App.require_subcommand(1);
  const Subcommand Commands[] = {
      addHarden(App), addLift(App),   addEmit(App),     addFeatures(App),
      addInject(App), addMerge(App),  addCoverage(App), addProfile(App),
      addTrain(App),  addEval(App),   addRows(App),     addFitRules(App),
      addBench(App),  addReport(App), addAudit(App),    addMeasure(App),
      addRun(App)};
  try {
    App.parse(Count, Arguments);
  } catch (const CLI::ParseError &Problem) {
    return App.exit(Problem) == 0 ? 0 : 2;
  }
  for (const Subcommand &Command : Commands) {
    if (!Command.Arguments->parsed())
      continue;
    if (llvm::Error Failure = Command.Run()) {
      llvm::outs().flush();
      llvm::errs() << "sdctool: error: " << toString(std::move(Failure))
                   << '\n';
      return 1;
    }
  }
  return 0;
}
