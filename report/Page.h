// One self-contained HTML page, with a section for each kind of input.
#ifndef SDCOPT_REPORT_PAGE_H
#define SDCOPT_REPORT_PAGE_H

#include "report/Inputs.h"
#include "report/Markup.h"

namespace sdc::report {

struct PageOptions {
  /// Whether to quote the source files that build reports name.
  bool QuotesSource = true;
  /// Where those files are now, if they have moved.
  std::string SourceFolder;
};

std::string formatPage(const Inputs &From, const PageOptions &Options);

/// The files that a page would quote.
std::vector<std::string> sourceFilesOf(const BuildInput &Build,
                                       const PageOptions &Options);

Markup describeDetections(llvm::ArrayRef<LogRecord> Records);
Markup describeLaunches(const std::map<std::string, LoggedKernel> &Launched);
Markup describeMeasurement(const MeasureInput &Input);
Markup describeBench(const BenchInput &Bench);
Markup describeCampaign(const CampaignInput &Input);
/// Of each campaign that detected faults, against the one that fits it best.
Markup describeCoverages(llvm::ArrayRef<CampaignInput> Campaigns);
Markup describeBuild(const BuildInput &Build, const PageOptions &Options);

} // namespace sdc::report

#endif
