// Profiles an unmodified program, by replaying each launch once with counters.
#ifndef SDCOPT_INJECTOR_PROFILING_H
#define SDCOPT_INJECTOR_PROFILING_H

#include "passes/interface/Profile.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace sdc {

llvm::Expected<Profile>
runProfiled(const std::vector<std::string> &Command,
            llvm::function_ref<void(const std::string &)> OnWarning);

} // namespace sdc

#endif
