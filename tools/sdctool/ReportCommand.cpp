#include "report/Page.h"
#include "report/Plot.h"
#include "report/Verdicts.h"
#include "support/Files.h"
#include "tools/sdctool/Commands.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace sdc {

namespace {

struct ReportArguments {
  std::vector<std::string> Inputs;
  std::string Output, Family;
  report::PageOptions Page;
};

} // namespace

static Error keepInputs(const ReportArguments &A, const report::Inputs &Read) {
  std::vector<std::string> Files = A.Inputs;
  for (const auto &[Folder, Results] : Read.Campaigns)
    append_range(Files, campaignFiles(Folder, Results));
  for (const report::BuildInput &Build : Read.Builds)
    append_range(Files, report::sourceFilesOf(Build, A.Page));
  return refuseOverwrite({A.Output}, Files);
}

static Error printVerdicts(const report::Inputs &Read) {
  if (!Read.Builds.empty() || !Read.Campaigns.empty() ||
      !Read.Benches.empty() || !Read.Measures.empty())
    return fail("--output is required, except for logs alone");
  const auto Verdicts = report::judgeGpus(Read.Records);
  if (Verdicts.empty())
    errs() << "sdctool: the logs hold no failed check, self-tests aside\n";
  for (const report::GpuVerdict &Verdict : Verdicts) {
    outs() << report::nameOf(Verdict.Given);
    for (const std::string &Field :
         {Verdict.Host, Verdict.Gpu, Verdict.Pci, Verdict.Evidence})
      printEscapedString(Field, outs() << '\t');
    outs() << '\n';
  }
  return Error::success();
}

static Error writeReport(const ReportArguments &A) {
  const bool PlotAlone = StringRef(A.Output).ends_with_insensitive(".svg");
  if (!PlotAlone && !A.Family.empty())
    return fail("--family is for an output that ends in .svg; a page shows "
                "every family");
  SDC_TRY(Read, report::readInputs(A.Inputs));
  SDC_CHECK(keepInputs(A, Read));
  for (const std::string &Warning : Read.Warnings)
    printWarning(Warning);
  if (A.Output.empty())
    return printVerdicts(Read);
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
               "The page; or, ending in .svg, the coverage plot alone. Without "
               "it, logs give a list of GPUs");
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
