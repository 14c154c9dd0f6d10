// sdcopt: nvcc, with every kernel hardened against silent data corruption.
#include "driver/Compile.h"
#include "driver/Hooks.h"

#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace sdc::driver;

static void print(Severity Level, StringRef Message) {
  errs() << formatDiagnostic("sdcopt", Level, Message);
}

static Expected<int> run(StringRef Program,
                         const std::vector<std::string> &Arguments) {
  if (isHook(Program))
    return runHook(Program, Arguments);
  SDC_TRY(Words, withPresetFlags(Arguments, {"--sdc-ptxas"}));
  SDC_TRY(Line, parseCommandLine(Words));
  if (Line.WantsHelp)
    outs() << helpText();
  else if (Line.WantsVersion)
    outs() << "sdcopt " SDCOPT_VERSION "\n";
  else
    return compile(Line, print);
  return 0;
}

int main(int Count, char **Words) {
  Expected<int> Status = run(Words[0], {Words + 1, Words + Count});
  if (Status)
    return *Status;
  print(Severity::Error, toString(Status.takeError()));
  return 1;
}
