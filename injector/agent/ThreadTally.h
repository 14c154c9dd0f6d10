// How many instructions each thread of a launch has run. The counts stay on the
// device, and are fetched by groups.
#ifndef SDCOPT_INJECTOR_AGENT_THREADTALLY_H
#define SDCOPT_INJECTOR_AGENT_THREADTALLY_H

#include "injector/Faults.h"
#include "injector/agent/Helpers.h"

#include <map>

namespace sdc::agent {

class ThreadTally {
public:
  explicit ThreadTally(const Helpers &Own) : Own(Own) {}

  /// Where a kernel is to leave its ThreadCounts, between these two calls.
  uint64_t address() const { return Threads.address(); }
  llvm::Error clear(uint64_t Count);
  llvm::Error sumUp();

  const GroupCounts &total() const { return Total; }
  /// Position counts the targets of all threads in turn.
  llvm::Error aim(Fault &Planted, uint64_t Position);

private:
  const Helpers &Own;
  Buffer Threads, Groups;
  uint64_t ThreadCount = 0;
  GroupCounts Total{};
  Shares ByGroup;
  std::map<size_t, Shares> Fetched;
};

} // namespace sdc::agent

#endif
