// Level-by-level breadth-first search of a random directed graph, held as
// compressed rows, with one thread for each node.
#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 256;
constexpr int Source = 0;
constexpr int Unreached = -1;

/// Threads that find the same node race, but all store the same values.
__global__ void bfsExpand(const int *Starts, const int *Targets,
                          uint8_t *Frontier, uint8_t *Found,
                          const uint8_t *Visited, int *Levels, int Nodes) {
  int Node = blockIdx.x * blockDim.x + threadIdx.x;
  if (Node >= Nodes || !Frontier[Node])
    return;
  Frontier[Node] = 0;
  int NextLevel = Levels[Node] + 1;
  for (int Edge = Starts[Node], End = Starts[Node + 1]; Edge < End; ++Edge) {
    int Target = Targets[Edge];
    if (!Visited[Target]) {
      Levels[Target] = NextLevel;
      Found[Target] = 1;
    }
  }
}

/// Makes the nodes just found the next frontier.
__global__ void bfsAdvance(uint8_t *Frontier, uint8_t *Found, uint8_t *Visited,
                           int *AnyFound, int Nodes) {
  int Node = blockIdx.x * blockDim.x + threadIdx.x;
  if (Node >= Nodes || !Found[Node])
    return;
  Found[Node] = 0;
  Frontier[Node] = 1;
  Visited[Node] = 1;
  *AnyFound = 1;
}

static std::vector<int> search(const std::vector<int> &Starts,
                               RandomIntegers Target) {
  std::vector<int> Levels(Starts.size() - 1, Unreached), Queue = {Source};
  Levels[Source] = 0;
  for (size_t Head = 0; Head < Queue.size(); ++Head) {
    int Node = Queue[Head];
    for (int Edge = Starts[Node]; Edge < Starts[Node + 1]; ++Edge) {
      int Next = Target(Edge);
      if (Levels[Next] == Unreached) {
        Levels[Next] = Levels[Node] + 1;
        Queue.push_back(Next);
      }
    }
  }
  return Levels;
}

int main(int Argc, char **Argv) {
  Benchmark B("bfs", Argc, Argv);
  const int Nodes = B.size(1 << 20, 1 << 11);
  const unsigned Grid = blocksFor(Nodes, BlockSize);

  auto Degree = B.integers(8, 25);
  auto Target = B.integers(0, Nodes);
  std::vector<int> Rows(Nodes + 1);
  for (int Node = 0; Node < Nodes; ++Node)
    Rows[Node + 1] = Rows[Node] + Degree(Node);
  auto Starts = B.generate<int>(Nodes + 1, [&](size_t I) { return Rows[I]; });
  auto Targets = B.generate<int>(Rows.back(), Target);
  auto Frontier = B.zeros<uint8_t>(Nodes);
  auto Found = B.zeros<uint8_t>(Nodes);
  auto Visited = B.zeros<uint8_t>(Nodes);
  auto Levels = B.zeros<int>(Nodes);
  auto AnyFound = B.zeros<int>(1);

  auto Pass = [&] {
    // A finished search leaves Frontier and Found empty.
    Visited.fillBytes(0);
    Levels.fillBytes(Unreached);
    Frontier.set(Source, 1);
    Visited.set(Source, 1);
    Levels.set(Source, 0);
    do {
      AnyFound.fillBytes(0);
      B.launch("bfsExpand", [&] {
        bfsExpand<<<Grid, BlockSize>>>(Starts, Targets, Frontier, Found,
                                       Visited, Levels, Nodes);
      });
      B.launch("bfsAdvance", [&] {
        bfsAdvance<<<Grid, BlockSize>>>(Frontier, Found, Visited, AnyFound,
                                        Nodes);
      });
    } while (AnyFound.get(0));
  };
  return B.run(Pass, [&](Verifier &V) {
    std::vector<int> Want = search(Rows, Target);
    V.expectAll("levels", Levels, 0, [&](size_t I) { return Want[I]; });
  });
}
