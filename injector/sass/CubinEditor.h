// Puts a patched kernel back into its cubin.
#ifndef SDCOPT_INJECTOR_SASS_CUBINEDITOR_H
#define SDCOPT_INJECTOR_SASS_CUBINEDITOR_H

#include "injector/sass/InstructionSet.h"

#include <map>

namespace sdc::sass {

/// Variables gives addresses for `__device__` variables, by name. The new image
/// uses those, and so works on the program's own data, not on a copy.
std::string rebuildCubin(const ptx::Cubin &Binary,
                         const ptx::Cubin::Symbol &Kernel,
                         const PatchedKernel &Patched,
                         const std::map<std::string, Range> &Variables);

} // namespace sdc::sass

#endif
