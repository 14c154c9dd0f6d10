// Tells which kernel a handle of the driver's stands for, and gives it its job.
#ifndef SDCOPT_JIT_KERNELS_H
#define SDCOPT_JIT_KERNELS_H

#include "jit/Facts.h"
#include "runtime/Graphs.h"

namespace sdc::jit {

using namespace sdcopt_runtime_v2;

/// The facts of one PTX module, which are kept for good.
struct Unit;

/// Before the program can launch a kernel of that module.
const Unit *addUnit(const ModuleFacts &Facts);

/// Before they are unloaded, since the driver reuses handles.
void forgetKernels(const void *Module, const std::vector<const Unit *> &Units);

/// False, with a warning, if the driver lacks what the runtime needs.
bool hasDriver();

/// The job of a CUfunction or CUkernel. Stream is null for a node of a graph.
/// Launches get no job if a runtime that is linked into the program has it.
Job *armHandle(void *Handle, void *Stream);

/// With all its versions loaded. Null unless it was hardened at run time.
Job *preloadHandle(void *Handle);

} // namespace sdc::jit

#endif
