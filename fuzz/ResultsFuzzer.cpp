// Makes a page of a build report, a bench run, a log, or a campaign whose two
// files a line "~" divides.
#include "fuzz/Fuzzer.h"
#include "report/Page.h"
#include "report/Plot.h"

using namespace llvm;

Error sdc::fuzz(StringRef Input) {
  const std::string &Folder = scratch().path();
  const auto [First, Table] = Input.split("\n~\n");
  cantFail(writeFile(descriptionPath(Folder), First));
  if (!Table.empty())
    cantFail(writeFile(trialsPath(Folder), Table));
  SDC_TRY(Read,
          report::readInputs(Table.empty() ? descriptionPath(Folder) : Folder));
  // With source text, it would read whatever path the fuzzer made up.
  const std::string Page = report::formatPage(Read, {.QuotesSource = false});
  assert(Page.find("<script") == std::string::npos);

  // What could be read can be written, and read again.
  for (const report::BuildInput &Build : Read.Builds)
    cantFail(parseReport(formatReport(Build.Functions), "output"));
  for (auto &[Path, Results] : Read.Campaigns) {
    cantFail(saveCampaign(Path, Results));
    const Campaign Again = cantFail(loadCampaign(Path));
    assert(Again.Trials == Results.Trials && Again.Asked == Results.Asked);
  }
  return report::formatPlot(Read, report::WholeSuite).takeError();
}
