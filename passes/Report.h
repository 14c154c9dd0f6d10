// What a build protected and what it left out; docs/formats.md has the JSON.
#ifndef SDCOPT_PASSES_REPORT_H
#define SDCOPT_PASSES_REPORT_H

#include "support/Error.h"

#include "llvm/ADT/ArrayRef.h"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace sdc {

/// One kernel or device function, for one architecture.
struct FunctionReport {
  std::string Name, Demangled, Source, Target, Policy;
  bool IsKernel = true;
  unsigned Instructions = 0, Protected = 0;
  /// How many instructions were left out, by reason.
  std::map<std::string, unsigned> LeftOut;
  std::set<std::string> UnknownOpcodes;
  std::vector<std::string> Warnings;
  /// Zero where the plain build was not assembled, or no limit was set.
  unsigned PlainRegisters = 0, RegisterLimit = 0;
};

std::string formatReport(llvm::ArrayRef<FunctionReport> Functions);

llvm::Expected<std::vector<FunctionReport>> parseReport(llvm::StringRef Text,
                                                        llvm::StringRef File);

} // namespace sdc

#endif
