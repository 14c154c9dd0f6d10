// Sorted insertion into doubly linked lists with a lock in each node.
// Neighbouring lanes of a warp insert into the same list, and so contend.
//
// A list owns consecutive nodes: its head, one for each of its threads, and its
// tail. Links are indices and equal keys are ordered by index, so memory ends
// the same whatever the order of insertion.
#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 256;
constexpr int ThreadsPerList = 8;
constexpr int NodesPerList = ThreadsPerList + 2;
constexpr int NoNode = -1;
constexpr int KeyLimit = 1 << 20;

struct Node {
  int Key, Previous, Next, Lock;
};

static __device__ void lock(Node &Target) {
  while (atomicCAS(&Target.Lock, 0, 1) != 0) {
  }
  __threadfence();
}

static __device__ void unlock(Node &Target) {
  __threadfence();
  atomicExch(&Target.Lock, 0);
}

static __host__ __device__ bool precedes(const Node *Nodes, int A, int B) {
  return Nodes[A].Key < Nodes[B].Key || (Nodes[A].Key == Nodes[B].Key && A < B);
}

static __host__ __device__ void linkBetween(volatile Node *Nodes, int Left,
                                            int New, int Right) {
  Nodes[New].Previous = Left;
  Nodes[New].Next = Right;
  Nodes[Left].Next = New;
  Nodes[Right].Previous = New;
}

/// Locks are taken hand over hand from head to tail, so no cycle of waits can
/// form. Lanes that wait for each other need independent thread scheduling.
__global__ void listInsert(Node *Nodes, int Threads) {
  int T = blockIdx.x * blockDim.x + threadIdx.x;
  if (T >= Threads)
    return;
  volatile Node *Links = Nodes;
  int Left = T / ThreadsPerList * NodesPerList;
  int New = Left + 1 + T % ThreadsPerList;

  lock(Nodes[Left]);
  int Right = Links[Left].Next;
  lock(Nodes[Right]);
  while (precedes(Nodes, Right, New)) {
    unlock(Nodes[Left]);
    Left = Right;
    Right = Links[Left].Next;
    lock(Nodes[Right]);
  }
  linkBetween(Links, Left, New, Right);
  unlock(Nodes[Right]);
  unlock(Nodes[Left]);
}

static std::vector<Node> emptyLists(int Lists, RandomIntegers Key) {
  std::vector<Node> Nodes(Lists * NodesPerList);
  for (int List = 0; List < Lists; ++List) {
    int Head = List * NodesPerList, Tail = Head + NodesPerList - 1;
    Nodes[Head] = {-1, NoNode, Tail, 0};
    Nodes[Tail] = {KeyLimit, Head, NoNode, 0};
    for (int New = Head + 1; New < Tail; ++New)
      Nodes[New] = {Key(New), NoNode, NoNode, 0};
  }
  return Nodes;
}

static void insertAll(std::vector<Node> &Nodes) {
  for (size_t Head = 0; Head < Nodes.size(); Head += NodesPerList) {
    for (size_t New = Head + 1; New <= Head + ThreadsPerList; ++New) {
      int Right = Nodes[Head].Next;
      while (precedes(Nodes.data(), Right, New))
        Right = Nodes[Right].Next;
      linkBetween(Nodes.data(), Nodes[Right].Previous, New, Right);
    }
  }
}

int main(int Argc, char **Argv) {
  Benchmark B("list", Argc, Argv);
  const int Threads = B.size(1 << 18, 1 << 11);
  const unsigned Grid = blocksFor(Threads, BlockSize);

  std::vector<Node> Host =
      emptyLists(Threads / ThreadsPerList, B.integers(0, KeyLimit));
  auto Word = [&](size_t I) {
    const Node &Each = Host[I / 4];
    const int Fields[] = {Each.Key, Each.Previous, Each.Next, Each.Lock};
    return Fields[I % 4];
  };
  auto Empty = B.generate<int>(4 * Host.size(), Word);
  auto Words = B.zeros<int>(Empty.Size);
  auto *Nodes = reinterpret_cast<Node *>(Words.Data);

  auto Pass = [&] {
    Words.copyFrom(Empty);
    B.launch("listInsert",
             [&] { listInsert<<<Grid, BlockSize>>>(Nodes, Threads); });
  };
  return B.run(Pass, [&](Verifier &V) {
    insertAll(Host);
    V.expectAll("nodes", Words, 0, Word);
  });
}
