// What a copy of a kernel that can take faults must know of its launch.
#ifndef SDCOPT_INJECTOR_PATCHREQUEST_H
#define SDCOPT_INJECTOR_PATCHREQUEST_H

#include "injector/Defect.h"

#include <optional>
#include <vector>

namespace sdc {

struct Range {
  uint64_t Begin = 0, Size = 0;
  auto operator<=>(const Range &) const = default;
};

/// What one launch may touch.
struct Bounds {
  std::vector<Range> Global;
  /// Texture handles, each a range of one.
  std::vector<Range> Textures;
  uint32_t SharedBytes = 0, StackBytes = 0;
  bool Cooperative = false;
  /// The blocks whose shared memory it reaches.
  uint32_t ClusterBlocks = 1;
  auto operator<=>(const Bounds &) const = default;
};

struct PatchRequest {
  uint64_t ControlAddress = 0;
  Bounds Allowed;
  unsigned ThreadsPerBlock = 1;
  /// The driver keeps this much at the start of each block's shared memory.
  unsigned ReservedShared = 1024;
  /// The offsets, in order, of instructions that are to take no faults.
  std::vector<uint32_t> Spared;
  /// It takes this in every launch, in place of the Control block's fault.
  std::optional<Defect> Defective;
  auto operator<=>(const PatchRequest &) const = default;
};

} // namespace sdc

#endif
