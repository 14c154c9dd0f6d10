// Reads a table in constant memory: one entry for a whole warp, which is
// broadcast, or a different entry in each lane, which is serialised.
#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 256;
constexpr int Entries = 256;

__constant__ float Table[Entries];

__global__ void tableBroadcast(float *Out, unsigned N) {
  unsigned T = blockIdx.x * blockDim.x + threadIdx.x;
  if (T < N)
    Out[T] = Table[blockIdx.x % Entries];
}

__global__ void tableDivergent(float *Out, unsigned N) {
  unsigned T = blockIdx.x * blockDim.x + threadIdx.x;
  if (T < N)
    Out[T] = Table[T % Entries];
}

int main(int Argc, char **Argv) {
  Benchmark B("table", Argc, Argv);
  const unsigned N = B.size(1 << 26, 1 << 14);
  const unsigned Grid = blocksFor(N, BlockSize);

  auto Entry = B.floats(-1, 1);
  fillConstant(Table, Entry);
  auto Broadcast = B.zeros<float>(N);
  auto Divergent = B.zeros<float>(N);

  auto Pass = [&] {
    B.launch("tableBroadcast",
             [&] { tableBroadcast<<<Grid, BlockSize>>>(Broadcast, N); });
    B.launch("tableDivergent",
             [&] { tableDivergent<<<Grid, BlockSize>>>(Divergent, N); });
  };
  return B.run(Pass, [&](Verifier &V) {
    V.expect("broadcast", Broadcast, 0,
             [&](size_t I) { return Entry(I / BlockSize % Entries); });
    V.expect("divergent", Divergent, 0,
             [&](size_t I) { return Entry(I % Entries); });
  });
}
