// What a build protected and what it left out; docs/formats.md has the JSON.
#ifndef SDCOPT_PASSES_INTERFACE_REPORT_H
#define SDCOPT_PASSES_INTERFACE_REPORT_H

#include "support/Error.h"

#include "llvm/ADT/ArrayRef.h"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace sdc {

/// The shares of its SDCs, and of the severe ones, that protection is expected
/// to remove; and its time over that of the plain build.
struct Prediction {
  double Coverage = 0, SevereCoverage = 0, Time = 1;
  /// The SDCs removed for each fault that strikes; 0 without a model.
  double Removed = 0;
  /// Over the plain build's time: its wait for memory, and what each word that
  /// is spilled would add to that.
  double Waiting = 0, WaitPerSpill = 0;
  /// The factor in Time that is owed to spills, and to fewer resident warps.
  double Strain = 1;
};

/// What became of one instruction that writes a register.
struct Decision {
  unsigned Index = 0, PtxLine = 0;
  std::string Opcode;
  /// Empty and 0 without line information.
  std::string File;
  unsigned Line = 0;
  /// For each thread; the share of its faults that end as SDC; and the share of
  /// those that are severe, by the severity tree's Branch.
  double Executions = 0, Score = 0, SevereShare = 0;
  std::string Branch;
  bool Protected = false;
  /// Why it was left out.
  std::string Reason;
};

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
  Prediction Predicted;
  /// Only if a report is wanted, and the function was considered at all.
  std::vector<Decision> Decisions;
  /// The absolute path of the object that holds it, if it is to be linked
  /// later.
  std::string Object;
  /// Those that it has beside the one under its own name.
  std::vector<std::string> Versions;
  /// Why it has no rehearsed one, if one was asked for.
  std::string NotRehearsed;
};

std::string formatReport(llvm::ArrayRef<FunctionReport> Functions);

llvm::Expected<std::vector<FunctionReport>> parseReport(llvm::StringRef Text,
                                                        llvm::StringRef File);

} // namespace sdc

#endif
