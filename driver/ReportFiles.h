// Where `--sdc-report` puts its entries, when a build has many commands.
#ifndef SDCOPT_DRIVER_REPORTFILES_H
#define SDCOPT_DRIVER_REPORTFILES_H

#include "passes/interface/Report.h"

namespace sdc::driver {

/// Fails if saveReport() would find no place at Path.
llvm::Error checkReportPath(llvm::StringRef Path);

/// A folder gets a file for each source, or for each distinct Module if that is
/// given. A file that gets entries of objects keeps those of other objects that
/// still exist. An empty Path gets nothing.
llvm::Error saveReport(llvm::StringRef Path,
                       llvm::ArrayRef<FunctionReport> Functions,
                       llvm::StringRef Module = "");

} // namespace sdc::driver

#endif
