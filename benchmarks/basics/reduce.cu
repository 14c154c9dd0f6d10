// Sums an array four ways: by warp, by block, by tile and across the grid.
#include "../Harness.h"

#include <cooperative_groups.h>

using namespace bench;
namespace cg = cooperative_groups;

constexpr int BlockSize = 256;
constexpr int WarpsPerBlock = BlockSize / 32;
constexpr int TileSize = 16;

/// This thread's share of a grid-stride loop.
static __device__ float threadSum(const float *In, int N) {
  float Sum = 0;
  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < N;
       I += gridDim.x * blockDim.x)
    Sum += In[I];
  return Sum;
}

/// The sum of Value over the block, in thread 0.
static __device__ float blockSum(float Value) {
  __shared__ float Sums[BlockSize];
  Sums[threadIdx.x] = Value;
  __syncthreads();
  for (int Half = BlockSize / 2; Half > 0; Half /= 2) {
    if (threadIdx.x < Half)
      Sums[threadIdx.x] = Value += Sums[threadIdx.x + Half];
    __syncthreads();
  }
  return Value;
}

/// The sum of Value over the tile, in its first thread.
static __device__ float tileSum(const cg::thread_block_tile<TileSize> &Tile,
                                float Value) {
  for (int Offset = TileSize / 2; Offset > 0; Offset /= 2)
    Value += Tile.shfl_down(Value, Offset);
  return Value;
}

__global__ void reduceWarp(const float *In, float *WarpSums, int N) {
  float Sum = threadSum(In, N);
  for (int Offset = 16; Offset > 0; Offset /= 2)
    Sum += __shfl_down_sync(0xffffffff, Sum, Offset);
  if (threadIdx.x % 32 == 0)
    WarpSums[blockIdx.x * WarpsPerBlock + threadIdx.x / 32] = Sum;
}

__global__ void reduceBlock(const float *In, float *BlockSums, int N) {
  float Sum = blockSum(threadSum(In, N));
  if (threadIdx.x == 0)
    BlockSums[blockIdx.x] = Sum;
}

__global__ void reduceTiles(const float *In, float *BlockSums, int N) {
  static_assert(BlockSize == TileSize * TileSize, "one tile sums the others");
  __shared__ float TileSums[TileSize];
  cg::thread_block Block = cg::this_thread_block();
  cg::thread_block_tile<TileSize> Tile = cg::tiled_partition<TileSize>(Block);

  float Sum = tileSum(Tile, threadSum(In, N));
  if (Tile.thread_rank() == 0)
    TileSums[Tile.meta_group_rank()] = Sum;
  Block.sync();
  if (Tile.meta_group_rank() != 0)
    return;
  Sum = tileSum(Tile, TileSums[Tile.thread_rank()]);
  if (Tile.thread_rank() == 0)
    BlockSums[blockIdx.x] = Sum;
}

__global__ void reduceGrid(const float *In, float *Partials, float *Total,
                           int N) {
  float Sum = blockSum(threadSum(In, N));
  if (threadIdx.x == 0)
    Partials[blockIdx.x] = Sum;
  cg::this_grid().sync();
  if (blockIdx.x != 0)
    return;
  Sum = 0;
  for (int I = threadIdx.x; I < gridDim.x; I += blockDim.x)
    Sum += Partials[I];
  Sum = blockSum(Sum);
  if (threadIdx.x == 0)
    *Total = Sum;
}

/// The largest grid that a cooperative launch of reduceGrid allows.
static int residentBlocks() {
  int Device = 0, Processors = 0, PerProcessor = 0;
  CHECK_CUDA(cudaGetDevice(&Device));
  CHECK_CUDA(cudaDeviceGetAttribute(&Processors, cudaDevAttrMultiProcessorCount,
                                    Device));
  CHECK_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
      &PerProcessor, reduceGrid, BlockSize, 0));
  return Processors * PerProcessor;
}

int main(int Argc, char **Argv) {
  Benchmark B("reduce", Argc, Argv);
  int N = B.size(1 << 26, 48 << 10);
  const int Grid = B.size(2048, 4), WholeGrid = B.size(residentBlocks(), 4);

  auto Value = B.floats(0, 1);
  auto In = B.generate<float>(N, Value);
  auto ByWarp = B.zeros<float>(Grid * WarpsPerBlock);
  auto ByBlock = B.zeros<float>(Grid);
  auto ByTiles = B.zeros<float>(Grid);
  auto Partials = B.zeros<float>(WholeGrid);
  auto Total = B.zeros<float>(1);

  auto Pass = [&] {
    B.launch("reduceWarp",
             [&] { reduceWarp<<<Grid, BlockSize>>>(In, ByWarp, N); });
    B.launch("reduceBlock",
             [&] { reduceBlock<<<Grid, BlockSize>>>(In, ByBlock, N); });
    B.launch("reduceTiles",
             [&] { reduceTiles<<<Grid, BlockSize>>>(In, ByTiles, N); });
    B.launch("reduceGrid", [&] {
      void *Arguments[] = {&In.Data, &Partials.Data, &Total.Data, &N};
      CHECK_CUDA(cudaLaunchCooperativeKernel(reduceGrid, WholeGrid, BlockSize,
                                             Arguments));
    });
  };
  return B.run(Pass, [&](Verifier &V) {
    std::vector<double> Warps(ByWarp.Size), Blocks(Grid);
    double All = 0;
    for (int First = 0; First < N; First += 32) {
      double Sum = 0;
      for (int Lane = 0; Lane < 32; ++Lane)
        Sum += Value(First + Lane);
      Warps[First / 32 % Warps.size()] += Sum;
      Blocks[First / BlockSize % Grid] += Sum;
      All += Sum;
    }
    auto Block = [&](size_t I) { return Blocks[I]; };
    V.expectAll("warps", ByWarp, 1e-5, [&](size_t I) { return Warps[I]; });
    V.expectAll("blocks", ByBlock, 1e-5, Block);
    V.expectAll("tiles", ByTiles, 1e-5, Block);
    V.expectAll("total", Total, 1e-5, [&](size_t) { return All; });
  });
}
