// What the host, a patched kernel and the judging kernel share in GPU memory.
#ifndef SDCOPT_INJECTOR_CONTROL_H
#define SDCOPT_INJECTOR_CONTROL_H

#include "runtime/Mailbox.h"

#include <cstddef>
#include <cstdint>

namespace sdc {

inline constexpr uint32_t NoThread = 0xffffffff;
inline constexpr uint32_t PickRange = 1 << 16, WholeWarpBit = 1U << 31;

/// One fault. The victim becomes `(value & Keep) ^ Flip`.
struct alignas(16) Fault {
  /// The thread's number in the grid, and which of its targets, from 1.
  uint32_t Thread = NoThread, Execution = 0;
  /// More executions and loop rounds than this are a hang.
  uint32_t Limit = 0x7fffffff;
  uint32_t Unused = 0;
  /// Below PickRange: chooses among the instruction's results, in proportion to
  /// their bits. With WholeWarpBit, all lanes that run it are hit.
  uint32_t Pick = 0;
  uint32_t Keep = 0xffffffff, Flip = 0, PredicateFlip = 0;
  /// If IsAlone has all bits set, every other block leaves at once.
  uint32_t Block[3] = {}, IsAlone = 0;
};

/// Each is 0, or one more than the offset of the instruction concerned; at the
/// PTX level, than its number.
struct Events {
  uint32_t Fired, Crashed, Hung, Detected;
};

struct Control {
  Fault Next;
  Events Seen;
  /// Where the last cooperative launch kept its barrier.
  uint64_t Workspace;
  /// If not 0, each thread leaves a ThreadCounts there as it exits.
  uint64_t Counts;
};

/// Patched machine code clears a word for each page of global memory that it
/// writes. The words lie this far behind Control. Pages 4 GiB apart share one.
inline constexpr uint32_t PageMapAt = 256, PageBits = 14,
                          Pages = 1U << (32 - PageBits);

/// Stands in for all that the judge of a replayed rehearsal reports to.
struct RehearsalBox {
  sdcopt_runtime_v1::Mailbox Box;
  uint32_t Name[4], Doubt;
};

/// Where in Control an event is recorded.
constexpr uint32_t eventOffset(uint32_t Events::*Event) {
  constexpr Events Layout{offsetof(Events, Fired), offsetof(Events, Crashed),
                          offsetof(Events, Hung), offsetof(Events, Detected)};
  return offsetof(Control, Seen) + Layout.*Event;
}

struct ThreadCounts {
  uint32_t Targets, Rounds, Untargeted;
  /// At the PTX level, in a warp's first thread: where some lanes are waiting.
  uint32_t WaitingAt;
};

/// Those of GroupThreads consecutive threads.
inline constexpr uint32_t GroupThreads = 1024;
struct GroupCounts {
  unsigned long long Targets, Untargeted, Longest;
};

/// The variable through which a kernel with faults at the PTX level finds all
/// else. The addresses of its module's `__device__` variables follow.
inline constexpr char PtxTableSymbol[] = "__sdcopt_table";
struct PtxTable {
  uint64_t Control;
  /// A ThreadCounts for each thread, where it keeps its counts across calls.
  uint64_t Threads;
  /// Pairs of a start and a size. A texture's handle has TextureTag added.
  uint64_t Ranges;
  uint32_t RangeCount, SharedBegin, SharedEnd, Cooperative;
};
inline constexpr uint64_t TextureTag = uint64_t{1} << 63;

/// What a profiled module counts for each of its instructions.
inline constexpr char ProfileSymbol[] = "__sdcopt_profile";
struct SiteCounts {
  uint64_t Executions;
  /// Results that were sampled, and their sums: of the exponent field, were
  /// they floats, and of the top bit's place, were they integers. Of a
  /// predicate, Samples counts every result that was true.
  uint64_t Samples, Exponents, TopBits;

  void operator+=(const SiteCounts &More) {
    Executions += More.Executions;
    Samples += More.Samples;
    Exponents += More.Exponents;
    TopBits += More.TopBits;
  }
};

enum class ElementType : uint32_t {
  Unknown,
  Integer,
  Half,
  Float,
  Double,
  /// Whichever of the others the allocation's contents look like.
  Guessed
};

/// What some memory holds, were it of each floating-point type in turn.
struct Contents {
  struct {
    double Squares, Finite;
    /// Of the elements that are not 0: all, and those of an ordinary size.
    double Filled, Ordinary;
  } As[3];
  /// The 64-bit words whose lower half is not 0.
  double LowerHalves;
};

/// Part of an allocation, no longer than a page.
struct Chunk {
  uint64_t Live;
  /// Where it lies in each copy of memory.
  uint64_t Offset;
  uint32_t Bytes, Allocation;
  /// The copy Aside holds what a block with a fault left here.
  uint32_t IsAside;
};

struct Scale {
  double RootMeanSquare;
  /// Errors up to this also arise with no fault; negative if none do.
  double Noise;
  ElementType Type;
};

struct Judgement {
  Events Seen;
  /// The largest relative error among typed elements.
  double Error;
  uint32_t Differs, DiffersUntyped, WasRepaired;
  /// With no fault, the block did not do alone what it does in the grid.
  uint32_t NeedsGrid;
};

struct JudgeArguments {
  Chunk *Chunks;
  uint32_t ChunkCount;
  const Scale *Scales;
  /// Copies of memory. Aside is 0 unless blocks run alone.
  uint64_t Before, Golden, Aside;
  /// If not null, only the pages that it has cleared can have changed.
  const uint32_t *PageMap;
  /// Blocks add to the same words, so one alone does not reach Golden.
  bool Accumulates;
  Control *State;
  sdcopt_runtime_v1::Mailbox *Box;
  /// Faults[Trial + 1] is armed for the next launch.
  const Fault *Faults;
  Judgement *Judgements;
  /// If not null, gets the largest error in each allocation.
  double *Noise;
  /// In host memory, so that it survives a device fault.
  uint32_t *Finished;
  uint32_t Trial;
};

} // namespace sdc

#endif
