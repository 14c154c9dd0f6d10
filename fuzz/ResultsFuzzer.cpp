// Reads a build report; and a campaign, whose two files a line "~" divides.
#include "fuzz/Fuzzer.h"
#include "injector/Results.h"
#include "passes/Report.h"

using namespace llvm;

Error sdc::fuzz(StringRef Input) {
  if (const auto Report = expectedToOptional(parseReport(Input, "input")))
    cantFail(parseReport(formatReport(*Report), "output"));

  const std::string &Folder = scratch().path();
  const auto [Description, Table] = Input.split("\n~\n");
  cantFail(writeFile(descriptionPath(Folder), Description));
  cantFail(writeFile(trialsPath(Folder), Table));
  SDC_TRY(Results, loadCampaign(Folder));
  cantFail(saveCampaign(Folder, Results));
  const Campaign Again = cantFail(loadCampaign(Folder));
  assert(Again.Trials == Results.Trials && Again.Asked == Results.Asked);
  return Error::success();
}
