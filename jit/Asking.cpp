// Answers a program's questions about a kernel as its plain build would.
// Inductor sizes a reduction by the registers, and Numba a grid by the
// occupancy, and a sum's rounding follows those.
#include "jit/Kernels.h"
#include "jit/Rebinding.h"

namespace sdc::jit {

/// Blocks that wait for each other must all fit, so their kernel answers
/// itself.
static void *answersFor(void *Handle) {
  Job *Work = preloadHandle(Handle);
  const Entry *Loaded =
      Work && !Work->Row.WaitsForBlocks ? load(*Work, Plain) : nullptr;
  if (!Loaded)
    return Handle;
  const RelaxedCalls Relaxed;
  mirrorAttributes(*Work, Plain);
  return Loaded->Function;
}

SDC_HOOK(Driver, cuFuncGetAttribute, (int *Value, int Which, void *Handle)) {
  const int Status = Real(Value, Which, Handle);
  int OfPlain = 0;
  if (!Status &&
      (Which == RegisterCount || Which == LocalBytes ||
       Which == MostThreadsPerBlock) &&
      !Real(&OfPlain, Which, answersFor(Handle)) &&
      (Which != MostThreadsPerBlock || OfPlain < *Value))
    *Value = OfPlain;
  return Status;
}

// The driver has no call that reads this one back.
SDC_HOOK(Driver, cuFuncSetCacheConfig, (void *Handle, int Config)) {
  const int Status = Real(Handle, Config);
  if (Job *Work = Status ? nullptr : preloadHandle(Handle))
    SDCOPT_STORE(Work->Versions[Twins].CacheConfig, Config);
  return Status;
}

SDC_HOOK(Driver, cuOccupancyMaxActiveBlocksPerMultiprocessor,
         (int *Blocks, void *Handle, int Threads, size_t Bytes)) {
  return Real(Blocks, answersFor(Handle), Threads, Bytes);
}

SDC_HOOK(Driver, cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
         (int *Blocks, void *Handle, int Threads, size_t Bytes,
          unsigned Flags)) {
  return Real(Blocks, answersFor(Handle), Threads, Bytes, Flags);
}

SDC_HOOK(Driver, cuOccupancyMaxPotentialBlockSize,
         (int *Blocks, int *Threads, void *Handle, void *BytesFor, size_t Bytes,
          int Limit)) {
  return Real(Blocks, Threads, answersFor(Handle), BytesFor, Bytes, Limit);
}

SDC_HOOK(Driver, cuOccupancyMaxPotentialBlockSizeWithFlags,
         (int *Blocks, int *Threads, void *Handle, void *BytesFor, size_t Bytes,
          int Limit, unsigned Flags)) {
  return Real(Blocks, Threads, answersFor(Handle), BytesFor, Bytes, Limit,
              Flags);
}

} // namespace sdc::jit
