// Copies of device memory before a launch and after it, and how to compare
// them.
#ifndef SDCOPT_INJECTOR_AGENT_SNAPSHOT_H
#define SDCOPT_INJECTOR_AGENT_SNAPSHOT_H

#include "injector/agent/Helpers.h"
#include "injector/agent/Program.h"

namespace sdc::agent {

class Snapshot {
public:
  explicit Snapshot(const Helpers &Own) : Own(Own) {}

  /// Saves Memory as the state that each run starts from.
  llvm::Error capture(std::vector<Allocation> Memory);
  /// Saves what is there now as the right result, and puts the other back.
  llvm::Error keepAsGolden();
  /// False if the device has no room for the third copy that lone blocks need.
  bool makeRoomAside();
  /// From now on, overlooks errors like those that judges have left in Noise.
  /// Gives the number of allocations that have any.
  llvm::Expected<unsigned> acceptNoise();

  /// With all that concerns memory.
  JudgeArguments arguments(bool WithAside, bool WithNoise) const;

private:
  llvm::Error save(const Buffer &Into);
  llvm::Error listChunks();
  llvm::Error findScale(size_t Index);

  const Helpers &Own;
  Buffer Before, Golden, Aside, ChunkTable, ScaleTable, Noise, Parts;
  std::vector<Allocation> Memory;
  /// Where each allocation lies in the copies.
  std::vector<uint64_t> Offsets;
  std::vector<Scale> Scales;
  uint64_t Bytes = 0;
  uint32_t Chunks = 0;
};

} // namespace sdc::agent

#endif
