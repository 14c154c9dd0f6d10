#include "report/Page.h"
#include "report/Plot.h"
#include "support/Files.h"
#include "tools/sdctool/Commands.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace sdc {

namespace {

struct ReportArguments {
  std::vector<std::string> Inputs;
  std::string Output, Family;
  report::PageOptions Page;
};

} // namespace

static Error refuseToOverwrite(const ReportArguments &A) {
  for (const std::string &Input : A.Inputs)
    for (const std::string &Read :
         {Input, descriptionPath(Input), trialsPath(Input)})
      if (sys::fs::equivalent(Read, A.Output))
        return fail(A.Output + ": is an input; choose another output");
  return Error::success();
}

static Error writeReport(const ReportArguments &A) {
  const bool PlotAlone = StringRef(A.Output).ends_with_insensitive(".svg");
  if (!PlotAlone && !A.Family.empty())
    return fail("--family is for an output that ends in .svg; a page shows "
                "every family");
  SDC_CHECK(refuseToOverwrite(A));
  SDC_TRY(Read, report::readInputs(A.Inputs));
  for (const std::string &Warning : Read.Warnings)
    printWarning(Warning);
  if (!PlotAlone)
    return writeFile(A.Output, report::formatPage(Read, A.Page));
  const StringRef Family = A.Family;
  SDC_TRY(Plot, report::formatPlot(Read, Family.empty() ? report::WholeSuite
                                                        : Family));
  return writeFile(A.Output, Plot);
}

Subcommand addReport(CLI::App &App) {
  auto A = std::make_shared<ReportArguments>();
  CLI::App &C = *App.add_subcommand(
      "report",
      "Make one HTML page from builds, campaigns, benchmarks or logs");
  C.add_option("inputs", A->Inputs,
               "Build reports, campaign folders, bench JSON and logs")
      ->required();
  C.add_option("-o,--output", A->Output,
               "The page; or, ending in .svg, the coverage plot alone")
      ->required();
  C.add_option("--family", A->Family,
               "The programs of that plot (default: suite)");
  C.add_option("--source-folder", A->Page.SourceFolder,
               "Where the source files are, if they have moved")
      ->check(CLI::ExistingDirectory);
  C.add_flag("!--no-source", A->Page.QuotesSource,
             "Leave source text out of the page");
  return {&C, [A] { return writeReport(*A); }};
}

} // namespace sdc
