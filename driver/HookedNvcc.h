// A way to run nvcc so that it calls our hooks in place of its own tools.
#ifndef SDCOPT_DRIVER_HOOKEDNVCC_H
#define SDCOPT_DRIVER_HOOKEDNVCC_H

#include "driver/Job.h"
#include "support/Process.h"

namespace sdc::driver {

/// The command, to which the user's arguments are still to be added.
llvm::Expected<Command> hookedNvcc(const Job &Work, const std::string &Nvcc,
                                   bool UsesProfile);

/// Turns what that command prints under -v into what plain nvcc prints.
class VerboseFilter {
public:
  explicit VerboseFilter(const Job &Work) : Work(Work) {}
  std::string operator()(llvm::StringRef Line);

private:
  const Job &Work;
  bool ShowedVariables = false;
};

} // namespace sdc::driver

#endif
