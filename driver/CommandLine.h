// sdcopt's command line, split into its own part and nvcc's.
#ifndef SDCOPT_DRIVER_COMMANDLINE_H
#define SDCOPT_DRIVER_COMMANDLINE_H

#include "passes/Options.h"

#include <string>
#include <vector>

namespace sdc::driver {

struct CommandLine {
  HardenOptions Options;
  /// The --sdc-* words that gave Options.
  std::vector<std::string> OwnFlags;
  bool WantsHelp = false, WantsVersion = false;
  /// The compiler named in the launcher form, or empty.
  std::string Nvcc;
  std::vector<std::string> NvccArguments;
};

/// Arguments does not include the program's name.
llvm::Expected<CommandLine>
parseCommandLine(llvm::ArrayRef<std::string> Arguments);

std::string helpText();

} // namespace sdc::driver

#endif
