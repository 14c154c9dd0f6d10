#include "passes/proneness/Reachability.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/xxhash.h"

#include <cmath>
#include <queue>

using namespace llvm;

namespace sdc {

void Reachability::addEdge(unsigned From, unsigned To) {
  Next[From].push_back(To);
  Previous[To].push_back(From);
}

std::vector<float>
Reachability::distances(Predicate IsGoal,
                        function_ref<float(unsigned)> Weight) const {
  std::vector<float> Distance(Next.size(), INFINITY);
  using Entry = std::pair<float, unsigned>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> Queue;
  for (unsigned N = 0; N < Next.size(); ++N)
    if (IsGoal(N))
      Queue.emplace(Distance[N] = 0, N);
  while (!Queue.empty()) {
    const auto [Length, N] = Queue.top();
    Queue.pop();
    if (Length > Distance[N])
      continue;
    const float Through = Length + Weight(N);
    for (const unsigned From : Previous[N])
      if (Through < Distance[From])
        Queue.emplace(Distance[From] = Through, From);
  }
  return Distance;
}

// Give every counted node a random rank, and let each node learn the K lowest
// ranks that it reaches: the K-th tells how many there are. Visiting ranks in
// rising order, a search stops at nodes that have K already, so each node is
// visited at most K times.
std::vector<float> Reachability::reachCounts(Predicate Counted) const {
  constexpr unsigned K = 32;
  std::vector<std::pair<uint64_t, unsigned>> Ranked;
  for (unsigned N = 0; N < Next.size(); ++N)
    if (Counted(N))
      Ranked.emplace_back(
          xxh3_64bits({reinterpret_cast<const uint8_t *>(&N), sizeof N}), N);
  sort(Ranked);

  std::vector<float> Count(Next.size());
  std::vector<unsigned> Seen(Next.size()), LastVisit(Next.size()), Stack;
  for (const auto [Position, Entry] : enumerate(Ranked)) {
    const unsigned Rank = Position + 1;
    for (Stack = {Entry.second}; !Stack.empty();) {
      const unsigned N = Stack.back();
      Stack.pop_back();
      if (Seen[N] == K || LastVisit[N] == Rank)
        continue;
      LastVisit[N] = Rank;
      Count[N] = ++Seen[N];
      if (Seen[N] == K)
        Count[N] = std::round(static_cast<double>(K) * Ranked.size() / Rank);
      append_range(Stack, Previous[N]);
    }
  }
  return Count;
}

} // namespace sdc
