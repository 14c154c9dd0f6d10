// What the agent knows of the program that it was loaded into.
#ifndef SDCOPT_INJECTOR_AGENT_PROGRAM_H
#define SDCOPT_INJECTOR_AGENT_PROGRAM_H

#include "injector/Control.h"
#include "injector/PatchRequest.h"
#include "injector/agent/Cuda.h"
#include "runtime/Score.h"

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <set>

namespace sdc::agent {

struct Allocation {
  Range Memory;
  ElementType Type = ElementType::Unknown;
  /// Pinned host memory is slow to judge, and joins a replay only if needed.
  bool IsOnHost = false;
  CUcontext Context = nullptr;
  /// A rehearsal's scores are put back after a trial, but not judged.
  bool IsScratch = false;
};

/// Null unless it is the runtime's.
inline const sdcopt_runtime_v1::Mailbox *mailboxIn(const Allocation &A) {
  using namespace sdcopt_runtime_v1;
  const auto *Box = reinterpret_cast<const Mailbox *>(A.Memory.Begin);
  return A.IsOnHost && A.Memory.Size >= sizeof *Box &&
                 Box->Magic == MailboxMagic
             ? Box
             : nullptr;
}

struct Program {
  /// By address.
  std::map<uint64_t, Allocation> Allocations;
  std::multiset<uint32_t> Textures;
  std::deque<std::string> Cubins;
};

/// A launch, while the program waits in the call that makes it.
struct Launch {
  CUcontext Context = nullptr;
  CUfunction Function = nullptr;
  /// The name that the program knows, and that of the version which runs.
  std::string Kernel, Entry;
  std::array<unsigned, 3> Grid{}, Block{};
  unsigned DynamicShared = 0;
  void **Arguments = nullptr, **Extra = nullptr;
  bool Cooperative = false;
  /// Why it cannot be replayed; empty if it may be.
  llvm::StringRef Obstacle;
  CUstream Stream = nullptr;
  /// The last argument of a rehearsed kernel, and the kernel that judges it.
  sdcopt_runtime_v2::Cue *Rehearsal = nullptr;
  CUfunction Judge = nullptr;
  /// Zeros unless its blocks form clusters.
  std::array<unsigned, 3> Cluster{};
  /// It goes into a graph, and does not run now.
  bool IsCaptured = false;
  /// Of a graph's kernel: whether it follows another, and what runs the nodes
  /// before it.
  bool ContinuesGraph = false;
  std::function<llvm::Error()> CatchUp;

  /// The first launch of a rehearsal stands for all of them.
  bool continuesRehearsal() const {
    return Entry == SDCOPT_COMPARE_SYMBOL || (Rehearsal && Rehearsal->Step);
  }
  /// Without its arguments.
  Launch judging() const;
  /// Visits this launch, or all those of its rehearsal, which then reports to
  /// the RehearsalBox at Box.
  CUresult
  forEachStep(uint64_t Box,
              llvm::function_ref<CUresult(const Launch &)> Visit) const;
  uint64_t threadsOfAllSteps() const;

  unsigned threadsPerBlock() const { return Block[0] * Block[1] * Block[2]; }
  uint64_t blocks() const { return uint64_t{Grid[0]} * Grid[1] * Grid[2]; }
  uint64_t threads() const { return blocks() * threadsPerBlock(); }
  unsigned clusterBlocks() const {
    return std::max(Cluster[0] * Cluster[1] * Cluster[2], 1U);
  }
  /// Starts Code with this launch's shape and arguments.
  CUresult start(CUfunction Code, CUstream In) const;
};

} // namespace sdc::agent

#endif
