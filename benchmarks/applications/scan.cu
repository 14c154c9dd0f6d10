// The exclusive prefix sum of an array of integers: scan each block's share,
// scan the blocks' totals, and add those back.
#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 256;
constexpr int Lanes = 32, Warps = BlockSize / Lanes;

/// The sum of Value over the earlier threads of the block. Total is its sum
/// over them all.
__device__ int sumBefore(int Value, int &Total) {
  __shared__ int WarpTotals[Warps];
  int Lane = threadIdx.x % Lanes, Warp = threadIdx.x / Lanes;
  int Sum = Value;
  for (int Offset = 1; Offset < Lanes; Offset *= 2) {
    int Earlier = __shfl_up_sync(0xffffffff, Sum, Offset);
    if (Lane >= Offset)
      Sum += Earlier;
  }
  if (Lane == Lanes - 1)
    WarpTotals[Warp] = Sum;
  __syncthreads();
  Total = 0;
  for (int Other = 0; Other < Warps; ++Other) {
    if (Other == Warp)
      Sum += Total;
    Total += WarpTotals[Other];
  }
  // The next call overwrites WarpTotals.
  __syncthreads();
  return Sum - Value;
}

/// Each thread takes four elements.
__global__ void scanBlocks(const int4 *In, int4 *Out, int *Totals, int Quads) {
  int T = blockIdx.x * blockDim.x + threadIdx.x;
  int4 Quad = T < Quads ? In[T] : int4{0, 0, 0, 0};
  int Total;
  int Sum = sumBefore(Quad.x + Quad.y + Quad.z + Quad.w, Total);
  if (T < Quads)
    Out[T] = {Sum, Sum + Quad.x, Sum + Quad.x + Quad.y,
              Sum + Quad.x + Quad.y + Quad.z};
  if (threadIdx.x == 0)
    Totals[blockIdx.x] = Total;
}

/// One block, in place.
__global__ void scanTotals(int *Totals, int Count) {
  int Carry = 0;
  for (int First = 0; First < Count; First += BlockSize) {
    int I = First + threadIdx.x;
    int Total;
    int Sum = sumBefore(I < Count ? Totals[I] : 0, Total);
    if (I < Count)
      Totals[I] = Carry + Sum;
    Carry += Total;
  }
}

__global__ void scanAdd(int4 *Out, const int *Totals, int Quads) {
  int T = blockIdx.x * blockDim.x + threadIdx.x;
  if (T >= Quads)
    return;
  int Base = Totals[blockIdx.x];
  int4 Quad = Out[T];
  Out[T] = {Quad.x + Base, Quad.y + Base, Quad.z + Base, Quad.w + Base};
}

static int4 *asVectors(int *Data) { return reinterpret_cast<int4 *>(Data); }

int main(int Argc, char **Argv) {
  Benchmark B("scan", Argc, Argv);
  const int N = B.size(1 << 25, 30000), Quads = N / 4;
  const int Grid = blocksFor(Quads, BlockSize);

  auto Value = B.integers(0, 32);
  auto In = B.generate<int>(N, Value);
  auto Out = B.zeros<int>(N);
  auto Totals = B.zeros<int>(Grid);

  auto Pass = [&] {
    B.launch("scanBlocks", [&] {
      scanBlocks<<<Grid, BlockSize>>>(asVectors(In), asVectors(Out), Totals,
                                      Quads);
    });
    B.launch("scanTotals", [&] { scanTotals<<<1, BlockSize>>>(Totals, Grid); });
    B.launch("scanAdd", [&] {
      scanAdd<<<Grid, BlockSize>>>(asVectors(Out), Totals, Quads);
    });
  };
  return B.run(Pass, [&](Verifier &V) {
    size_t Summed = 0;
    int Sum = 0;
    V.expect("sums", Out, 0, [&](size_t I) {
      while (Summed < I)
        Sum += Value(Summed++);
      return Sum;
    });
  });
}
