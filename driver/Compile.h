// One sdcopt command, from nvcc's arguments to hardened outputs.
#ifndef SDCOPT_DRIVER_COMPILE_H
#define SDCOPT_DRIVER_COMPILE_H

#include "driver/CommandLine.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace sdc::driver {

enum class Severity { Warning, Error };
using Diagnose = llvm::function_ref<void(Severity, llvm::StringRef Message)>;

/// To be printed in one write, so that a parallel build's lines stay whole.
inline std::string formatDiagnostic(llvm::StringRef Program, Severity Level,
                                    llvm::StringRef Message) {
  return (Program + (Level == Severity::Error ? ": error: " : ": warning: ") +
          Message.rtrim() + "\n")
      .str();
}

/// Returns the exit status, having told each distinct message once.
llvm::Expected<int> compile(const CommandLine &Line, Diagnose Tell);

} // namespace sdc::driver

#endif
