// sdcopt's command line, split into its own part and nvcc's.
#ifndef SDCOPT_DRIVER_COMMANDLINE_H
#define SDCOPT_DRIVER_COMMANDLINE_H

#include "passes/interface/Options.h"

#include <string>
#include <vector>

namespace sdc::driver {

struct CommandLine {
  HardenOptions Options;
  /// The --sdc-* words that gave Options.
  std::vector<std::string> OwnFlags;
  /// The model and the like: what the output depends on beside the sources.
  std::vector<std::string> FilesRead;
  bool WantsHelp = false, WantsVersion = false;
  /// The programs named in the launcher form, or empty.
  std::string Ccache, Nvcc;
  std::string CacheKey;
  std::vector<std::string> NvccArguments;
};

/// Arguments does not include the program's name.
llvm::Expected<CommandLine>
parseCommandLine(llvm::ArrayRef<std::string> Arguments);

inline constexpr char PresetVariable[] = "SDCOPT_FLAGS";

/// Arguments, after those flags of PresetVariable that they do not override.
/// Foreign flags are meant for another of our programs.
llvm::Expected<std::vector<std::string>>
withPresetFlags(llvm::ArrayRef<std::string> Arguments,
                llvm::ArrayRef<llvm::StringRef> Foreign = {});

std::string helpText();
/// Its parts that hold for the stand-in for ptxas too.
std::string describeFlag(const llvm::Twine &Flag, llvm::StringRef Help);
std::string describeCommonFlags();

} // namespace sdc::driver

#endif
