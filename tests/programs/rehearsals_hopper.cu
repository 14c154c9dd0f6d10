// Clusters, bulk copies and tensor maps under rehearsal. It prints a checksum
// after each kernel.
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda.h>
#include <vector>

constexpr int Blocks = 512, Threads = 128, Cells = Blocks * Threads,
              Row = Threads * sizeof(float);

__device__ int cell() { return blockIdx.x * Threads + threadIdx.x; }

__device__ unsigned inShared(const void *Place) {
  return __cvta_generic_to_shared(Place);
}

__global__ void __cluster_dims__(4) exchange(const float *In, float *Out) {
  __shared__ float Own[Threads];
  Out[cell()] = Own[threadIdx.x] = In[cell()] * 3;
#ifdef __CUDA_ARCH__
  const auto Cluster = cooperative_groups::this_cluster();
  Cluster.sync();
  Out[cell()] =
      *Cluster.map_shared_rank(Own + threadIdx.x, Cluster.block_rank() ^ 3) +
      __clusterIdx().x + __clusterGridDimInClusters().x;
  Cluster.sync();
#endif
}

__device__ void expectRow(uint64_t &Barrier) {
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
               "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(
                   inShared(&Barrier)),
               "n"(Row)
               : "memory");
}

/// Waits for the row, changes it, and makes it ready for a bulk store.
__device__ void changeRow(uint64_t &Barrier, float *Tile) {
  __syncthreads();
  // NOLINTNEXTLINE(bugprone-infinite-loop): the instruction sets it.
  for (int Done = 0; !Done;)
    asm volatile("{ .reg .pred done; mbarrier.try_wait.parity.shared.b64 done, "
                 "[%1], 0; selp.b32 %0, 1, 0, done; }"
                 : "=r"(Done)
                 : "r"(inShared(&Barrier))
                 : "memory");
  Tile[threadIdx.x] = Tile[threadIdx.x] * 1.5F + blockIdx.x;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
}

__device__ void awaitStores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::
                   : "memory");
}

/// Its sum would count double if it ran twice.
__global__ void addInBulk(const float *In, float *Out) {
  __shared__ __align__(128) float Tile[Threads];
  __shared__ uint64_t Barrier;
  if (!threadIdx.x) {
    expectRow(Barrier);
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::"
                 "bytes [%0], [%1], %2, [%3];" ::"r"(inShared(Tile)),
                 "l"(In + cell()), "n"(Row), "r"(inShared(&Barrier))
                 : "memory");
  }
  changeRow(Barrier, Tile);
  if (!threadIdx.x) {
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 "
                 "[%0], [%1], %2;" ::"l"(Out + cell()),
                 "r"(inShared(Tile)), "n"(Row)
                 : "memory");
    awaitStores();
  }
}

__global__ void byMaps(const __grid_constant__ CUtensorMap In,
                       const __grid_constant__ CUtensorMap Out) {
  __shared__ __align__(128) float Tile[Threads];
  __shared__ uint64_t Barrier;
  if (!threadIdx.x) {
    expectRow(Barrier);
    asm volatile(
        "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::"
        "complete_tx::bytes [%0], [%1, {%2}], [%3];" ::"r"(inShared(Tile)),
        "l"(&In), "r"(cell()), "r"(inShared(&Barrier))
        : "memory");
  }
  changeRow(Barrier, Tile);
  if (!threadIdx.x) {
    asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group "
                 "[%0, {%1}], [%2];" ::"l"(&Out),
                 "r"(cell()), "r"(inShared(Tile))
                 : "memory");
    awaitStores();
  }
}

static CUtensorMap mapOf(float *Data) {
  void *Encode = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &Encode, 12000,
                                   cudaEnableDefault);
  const cuuint64_t Size = Cells, NoStride = 0;
  const cuuint32_t Box = Threads, Step = 1;
  CUtensorMap Map = {};
  reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(Encode)(
      &Map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 1, Data, &Size, &NoStride, &Box,
      &Step, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
      CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return Map;
}

static void show(const char *Name, const float *Out) {
  std::vector<unsigned> Result(Cells);
  cudaMemcpy(Result.data(), Out, Cells * sizeof(float), cudaMemcpyDeviceToHost);
  unsigned long long Sum = 0;
  for (const unsigned Word : Result)
    Sum = Sum * 1000003 + Word;
  std::printf("%s: %llx, %s\n", Name, Sum,
              cudaGetErrorName(cudaGetLastError()));
}

int main() {
  std::vector<float> Given(Cells);
  for (int At = 0; At < Cells; ++At)
    Given[At] = static_cast<float>(At * 37 % 1009) / 1009;
  float *In = nullptr, *Out = nullptr;
  cudaMalloc(&In, Cells * sizeof(float));
  cudaMalloc(&Out, Cells * sizeof(float));
  cudaMemcpy(In, Given.data(), Cells * sizeof(float), cudaMemcpyHostToDevice);
  exchange<<<Blocks, Threads>>>(In, Out);
  show("clusters", Out);
  addInBulk<<<Blocks, Threads>>>(In, Out);
  show("bulk", Out);
  byMaps<<<Blocks, Threads>>>(mapOf(In), mapOf(Out));
  show("maps", Out);
  byMaps<<<Blocks, Threads>>>(mapOf(Out), mapOf(Out));
  show("aliased maps", Out);
}
