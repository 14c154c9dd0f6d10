// All that is known about each GPU.
#ifndef SDCOPT_PTX_GPUS_H
#define SDCOPT_PTX_GPUS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace sdc::ptx {

struct Gpu {
  /// 90 for sm_90.
  unsigned Generation;
  /// The most that one of a multiprocessor's schedulers holds.
  unsigned WarpsPerScheduler;
};

/// A GPU that is not in the table is taken to be like an H100.
const Gpu &gpuOf(llvm::StringRef Architecture);

/// The most warps for each scheduler on any GPU that may run code for
/// Architecture: as machine code, or as PTX.
unsigned mostWarpsUnder(llvm::StringRef Architecture, bool AsPtx);

} // namespace sdc::ptx

#endif
