// What a program learns when it asks about a kernel. Libraries such as CUB size
// their grids by the answer, and a sum's rounding follows the grid. So they are
// told of the plain version, as under nvcc.
#ifndef SDCOPT_RUNTIME_QUERIES_H
#define SDCOPT_RUNTIME_QUERIES_H

#include "runtime/Theatre.h"

namespace sdcopt_runtime_v2 {

SDCOPT_FUNCTION void loadVersions(Job &Work) {
  load(Work, Uncapped);
  load(Work, Plain);
  prepareRehearsals(Work);
}

/// A program that asks about a kernel may mean to load it while that is safe: a
/// load in mid-run can wait for the GPU, which may be waiting for this launch.
SDCOPT_FUNCTION Job *preload(const void *Kernel) {
  const int ErrorBefore = *sys::errorNumber();
  Job *Work = findKernel(Kernel, false, nullptr);
  if (Work)
    loadVersions(*Work);
  *sys::errorNumber() = ErrorBefore;
  return Work;
}

/// CUDA has no call that reads this one back.
SDCOPT_FUNCTION void noteCacheConfig(const void *Kernel, int Config) {
  if (Job *Work = preload(Kernel))
    SDCOPT_STORE(Work->Versions[Twins].CacheConfig, Config);
}

SDCOPT_FUNCTION void tellOccupancy(int &Blocks, const void *Kernel, int Threads,
                                   size_t Bytes, unsigned Flags) {
  Job *Work = preload(Kernel);
  const Entry *Loaded = Work ? load(*Work, Plain) : nullptr;
  if (!Loaded)
    return;
  const RelaxedCalls Relaxed;
  mirrorAttributes(*Work, Plain);
  int Before = 0;
  // Blocks that wait for each other must all fit, in any version.
  if (!driver().GetOccupancy(&Before, Loaded->Function, Threads, Bytes,
                             Flags) &&
      (!Work->Row.WaitsForBlocks || Before < Blocks))
    Blocks = Before;
}

/// Kokkos, for one, works the occupancy out from these.
SDCOPT_FUNCTION void tellAttributes(cudaFuncAttributes &Found,
                                    const void *Kernel) {
  Job *Work = preload(Kernel);
  const Entry *Loaded = Work ? load(*Work, Plain) : nullptr;
  if (!Loaded || Work->Row.WaitsForBlocks)
    return;
  Found.numRegs = attributeOf(Loaded->Function, RegisterCount);
  if (Loaded->MostThreads < Found.maxThreadsPerBlock)
    Found.maxThreadsPerBlock = Loaded->MostThreads;
}

} // namespace sdcopt_runtime_v2

#endif
