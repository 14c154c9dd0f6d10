// run: hardens what a program compiles while it runs.
#include "driver/RunEnvironment.h"
#include "driver/Supervisor.h"
#include "injector/Launcher.h"
#include "jit/Protocol.h"
#include "passes/interface/Options.h"
#include "support/Json.h"
#include "tools/sdctool/Commands.h"

#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace sdc {

namespace {
struct RunArguments {
  std::vector<std::string> Flags, Packages, Command;
  bool OnlyPrints = false;
};
} // namespace

static Error runProgram(RunArguments &A) {
  if (A.Command.empty() != A.OnlyPrints)
    return fail("give either a program, after --, or --print-environment");
  if (A.Packages.empty())
    A.Packages = driver::packageFolders(
        A.OnlyPrints ? std::vector<std::string>{"python3"} : A.Command);
  SDC_TRY(Library, findOwnLibrary(jit::LibraryName));
  SDC_TRY(Variables, driver::runEnvironment(A.Flags, A.Packages, Library));
  if (A.OnlyPrints) {
    outs() << formatJson({{"version", 1}, {"environment", Variables}});
    return Error::success();
  }
  for (const auto &[Name, Value] : Variables)
    setenv(Name.c_str(), Value.c_str(), 1);
  return driver::become(A.Command);
}

Subcommand addRun(CLI::App &App) {
  auto A = std::make_shared<RunArguments>();
  CLI::App &C = *App.add_subcommand(
      "run", "Run a program, and harden the kernels that it compiles");
  const auto AddFlag = [&](StringRef Name, StringRef Value, StringRef Help) {
    const std::string Own = ("--" + Name).str(), Word = ("--sdc-" + Name).str();
    if (Value.empty())
      C.add_flag_callback(
          Own, [A, Word] { A->Flags.push_back(Word); }, Help.str());
    else
      C.add_option_function<std::string>(
           Own,
           [A, Word](const std::string &Given) {
             A->Flags.push_back(Word + "=" + Given);
           },
           Help.str())
          ->type_name(Value.str());
  };
  for (const HardenFlag &Flag : hardenFlags())
    AddFlag(Flag.Name, Flag.Placeholder, Flag.Help);
  AddFlag("ptxas", "PATH", "The ptxas to run, in place of each compiler's own");
  C.add_option("--packages", A->Packages,
               "A folder of the program's Python packages; may be repeated "
               "(default: ask its interpreter)")
      ->allow_extra_args(false);
  C.add_flag("--print-environment", A->OnlyPrints,
             "Run nothing, and print as JSON the variables that a run sets");
  C.add_option("program", A->Command,
               "After --, the program and its arguments");
  return {&C, [A] { return runProgram(*A); }};
}

} // namespace sdc
