// All that is known about each GPU.
#ifndef SDCOPT_PTX_GPUS_H
#define SDCOPT_PTX_GPUS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace sdc::ptx {

/// In cycles of one multiprocessor, for one warp.
struct Rates {
  /// For which each unit is busy. The data cache takes one cycle for each line
  /// or bank conflict.
  double IssueSlot, Fetch, Texture, Function, Double, Tensor;
  /// That it waits: at its start, for a streamed word, for a trip to device
  /// memory, for each line of a scattered access, for an atomic and at a
  /// barrier.
  double StartWait, WordWait, TripWait, LineWait, AtomicWait, BarrierWait;
  /// Times combine as a norm of this order; at infinity only the longest
  /// counts.
  double Overlap;
  /// That it waits for a word that twins spill, once the stacks of its threads
  /// outgrow the cache.
  double SpillWait;
  /// The wait grows by this power of the ratio by which resident warps fall.
  double WarpsPower;
};

/// The waits and the overlap were fitted to the benchmarks, and the last two to
/// outside programs on an H200. No other GPU has been measured.
inline constexpr Rates H100Rates{0.25, 2,   8, 2,   0.5, 2,  18, 6,
                                 12,   1.2, 4, 2.6, 2.6, 12, 0.3};

struct Gpu {
  /// 90 for sm_90.
  unsigned Generation;
  /// The most that one of a multiprocessor's schedulers holds.
  unsigned WarpsPerScheduler;
  unsigned Schedulers = 4;
  /// For each lane of a scheduler, handed to its warps in steps.
  unsigned Registers = 512, RegisterStep = 8, RegistersPerThread = 255;
  unsigned WarpsPerBlock = 32;
  unsigned ConstantBankBytes = 65536;
  /// Of a multiprocessor's data cache, about half is there for spills.
  unsigned SpillRoomBytes = 131072;
  Rates Speed = H100Rates;
};

/// Before it, machine code has another encoding, and the handler cannot sleep.
inline constexpr unsigned OldestGeneration = 70;

/// A GPU that is not in the table is taken to be like an H100.
const Gpu &gpuOf(llvm::StringRef Architecture);

/// Of the GPUs that may run code for Architecture, as machine code or as PTX,
/// one that holds the most warps.
const Gpu &roomiestGpuFor(llvm::StringRef Architecture, bool AsPtx);

} // namespace sdc::ptx

#endif
