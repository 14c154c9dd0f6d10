// The command line of a stand-in for ptxas.
#ifndef SDCOPT_DRIVER_PTXASCALL_H
#define SDCOPT_DRIVER_PTXASCALL_H

#include "driver/CommandLine.h"

namespace sdc::driver {

struct PtxasSettings {
  /// Its NvccArguments are ptxas's.
  CommandLine Line;
  /// From --sdc-ptxas, or empty.
  std::string Ptxas;
};

/// Flags of ours come from SDCOPT_FLAGS, and then from Arguments.
llvm::Expected<PtxasSettings>
readPtxasSettings(llvm::ArrayRef<std::string> Arguments);

struct PtxasCall {
  std::string Input, Output = "elf.o", Architecture;
  std::vector<std::string> Flags;
};

llvm::Expected<PtxasCall> parsePtxasCall(llvm::ArrayRef<std::string> Words);

/// The input is a temporary file, whose name would differ in each build.
std::string sourceOf(llvm::StringRef Ptx, llvm::StringRef Input);

} // namespace sdc::driver

#endif
