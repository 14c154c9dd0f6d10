// How threads fall into warps, in blocks that do and do not fill their last
// one. It is checked but not timed, and has only one size.
#include "../Harness.h"

using namespace bench;

/// Stores a warp rank and a lane for each thread of one block.
__global__ void warpRanks(int *Ranks) {
  int Thread = threadIdx.y * blockDim.x + threadIdx.x;
  int Warp = Thread / warpSize, Lane = Thread % warpSize;
  Ranks[2 * Thread] = Warp;
  Ranks[2 * Thread + 1] = Lane;
  // Lines from several warps would come in no fixed order.
  if (Thread == blockDim.x * blockDim.y - 1)
    printf("block of %ux%u: thread (%u, %u) is lane %d of warp %d\n",
           blockDim.x, blockDim.y, threadIdx.x, threadIdx.y, Lane, Warp);
}

/// Stores the active mask and a ballot on odd values for each lane of one warp.
__global__ void warpVotes(const int *Values, unsigned *Masks) {
  unsigned Active = __activemask();
  unsigned Odd = __ballot_sync(Active, Values[threadIdx.x] & 1);
  Masks[2 * threadIdx.x] = Active;
  Masks[2 * threadIdx.x + 1] = Odd;
  if (threadIdx.x == 0)
    printf("block of %u: active %08x, odd %08x\n", blockDim.x, Active, Odd);
}

int main(int Argc, char **Argv) {
  Benchmark B("warps", Argc, Argv, /*Timed=*/false);
  const dim3 Line(100), Square(16, 16);
  const int Whole = 32, Partial = 20;

  auto Value = B.integers(0, 1000);
  auto Values = B.generate<int>(Whole, Value);
  auto LineRanks = B.zeros<int>(2 * Line.x);
  auto SquareRanks = B.zeros<int>(2 * Square.x * Square.y);
  auto WholeMasks = B.zeros<unsigned>(2 * Whole);
  auto PartialMasks = B.zeros<unsigned>(2 * Partial);

  auto Pass = [&] {
    B.launch("warpRanks", [&] { warpRanks<<<1, Line>>>(LineRanks); });
    B.launch("warpRanks", [&] { warpRanks<<<1, Square>>>(SquareRanks); });
    B.launch("warpVotes", [&] { warpVotes<<<1, Whole>>>(Values, WholeMasks); });
    B.launch("warpVotes",
             [&] { warpVotes<<<1, Partial>>>(Values, PartialMasks); });
  };
  auto Rank = [](size_t I) { return I % 2 ? I / 2 % 32 : I / 2 / 32; };
  auto Mask = [&](size_t I, int Lanes) {
    unsigned Bits = 0;
    for (int Lane = 0; Lane < Lanes; ++Lane)
      if (I % 2 == 0 || Value(Lane) % 2)
        Bits |= 1u << Lane;
    return Bits;
  };
  return B.run(Pass, [&](Verifier &V) {
    V.expectAll("line", LineRanks, 0, Rank);
    V.expectAll("square", SquareRanks, 0, Rank);
    V.expectAll("whole", WholeMasks, 0,
                [&](size_t I) { return Mask(I, Whole); });
    V.expectAll("partial", PartialMasks, 0,
                [&](size_t I) { return Mask(I, Partial); });
  });
}
