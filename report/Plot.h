// Coverage against overhead, as SVG: one panel for all SDCs, and one for the
// severe ones.
#ifndef SDCOPT_REPORT_PLOT_H
#define SDCOPT_REPORT_PLOT_H

#include "report/Inputs.h"
#include "report/Markup.h"

namespace sdc::report {

/// Whether some build has both a time and a coverage.
bool canPlot(const Comparison &Mean);

/// It needs no style sheet, so it can stand in a page or be a file.
Markup plot(const BenchInput &Bench, const Comparison &Mean);

/// The first panel, for the runs of one program.
Markup plotProgram(const Comparison &Runs, const std::string &Device);

/// The plot alone, for one family of the one bench run that From must be.
llvm::Expected<std::string> formatPlot(const Inputs &From,
                                       llvm::StringRef Family);

} // namespace sdc::report

#endif
