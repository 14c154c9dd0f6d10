#include "injector/agent/ThreadTally.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace sdc::agent {

Error ThreadTally::clear(uint64_t Count) {
  ThreadCount = Count;
  SDC_CHECK(Threads.reserve(Count * sizeof(ThreadCounts)));
  SDC_CUDA(
      cuMemsetD8Async(address(), 0, Count * sizeof(ThreadCounts), Own.Stream));
  return Error::success();
}

Error ThreadTally::sumUp() {
  const uint64_t Count = divideCeil(ThreadCount, GroupThreads);
  SDC_CHECK(Groups.reserve(Count * sizeof(GroupCounts)));
  SDC_CUDA(Own.launch(Own.Tally, divideCeil(Count, Helpers::BlockThreads / 32),
                      address(), ThreadCount, Groups.address()));
  SDC_TRY(Sums, Groups.download<GroupCounts>(Count, Own.Stream));
  Total = {};
  ByGroup = {};
  Fetched.clear();
  for (const GroupCounts &Group : Sums) {
    ByGroup.add(Group.Targets);
    Total.Targets += Group.Targets;
    Total.Untargeted += Group.Untargeted;
    Total.Longest = std::max(Total.Longest, Group.Longest);
  }
  return Error::success();
}

Error ThreadTally::aim(Fault &Planted, uint64_t Position) {
  constexpr size_t MostFetched = 4096;
  const auto [Group, Within] = ByGroup.find(Position);
  const uint64_t First = Group * GroupThreads;
  if (!Fetched.contains(Group)) {
    if (Fetched.size() == MostFetched)
      Fetched.clear();
    SDC_TRY(Counts, Threads.download<ThreadCounts>(
                        std::min<uint64_t>(GroupThreads, ThreadCount - First),
                        Own.Stream, First * sizeof(ThreadCounts)));
    Shares &ByThread = Fetched[Group];
    for (const ThreadCounts &Thread : Counts)
      ByThread.add(Thread.Targets);
  }
  const auto [Thread, Before] = Fetched[Group].find(Within);
  Planted.Thread = First + Thread;
  Planted.Execution = Before + 1;
  return Error::success();
}

} // namespace sdc::agent
