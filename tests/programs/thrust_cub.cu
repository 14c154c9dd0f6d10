// Template-heavy library code: Thrust and CUB algorithms, each checked against
// the standard library. Prints a hash of each result, and exits with status 1
// if any is wrong.
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <thrust/device_vector.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>

// One key type throughout lets Thrust and CUB share their sort kernels, which
// are most of the compile time.
using Words = std::vector<unsigned>;
using DeviceWords = thrust::device_vector<unsigned>;

constexpr int BlockSize = 128;
// Enough for the algorithms that span blocks, and no multiple of their tiles.
constexpr int Blocks = 1001;
constexpr int Size = Blocks * BlockSize;

struct LowByteSquared {
  __host__ __device__ double operator()(unsigned Word) const {
    double Byte = Word & 0xff;
    return Byte * Byte;
  }
};

__global__ void scanBlocks(const unsigned *In, unsigned *Prefixes,
                           unsigned *Largest) {
  using Scan = cub::BlockScan<unsigned, BlockSize>;
  using Reduce = cub::BlockReduce<unsigned, BlockSize>;
  __shared__ Scan::TempStorage ScanStorage;
  __shared__ Reduce::TempStorage ReduceStorage;

  int T = blockIdx.x * BlockSize + threadIdx.x;
  unsigned Value = In[T], Prefix;
  Scan(ScanStorage).ExclusiveSum(Value, Prefix);
  Prefixes[T] = Prefix;
  unsigned Most = Reduce(ReduceStorage).Reduce(Value, cuda::maximum<>());
  if (threadIdx.x == 0)
    Largest[blockIdx.x] = Most;
}

static void check(cudaError_t Status) {
  if (Status == cudaSuccess)
    return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(Status));
  std::exit(1);
}

template <class T> static T *raw(thrust::device_vector<T> &Vector) {
  return thrust::raw_pointer_cast(Vector.data());
}

static bool report(const char *Name, const DeviceWords &Result,
                   const Words &Want) {
  Words Got(Result.size());
  thrust::copy(Result.begin(), Result.end(), Got.data());
  unsigned long long Hash = 0xcbf29ce484222325;
  for (unsigned Word : Got)
    Hash = (Hash ^ Word) * 0x100000001b3;
  std::printf("%s %016llx %s\n", Name, Hash, Got == Want ? "ok" : "WRONG");
  return Got == Want;
}

static bool testSort(Words Want, DeviceWords Keys) {
  thrust::sort(Keys.begin(), Keys.end());
  std::sort(Want.begin(), Want.end());
  return report("thrust::sort", Keys, Want);
}

static bool testScan(Words Want, DeviceWords Values) {
  thrust::inclusive_scan(Values.begin(), Values.end(), Values.begin());
  std::partial_sum(Want.begin(), Want.end(), Want.begin());
  return report("thrust::inclusive_scan", Values, Want);
}

static bool testTransformReduce(const Words &Host, const DeviceWords &Values) {
  // Every partial sum is a small whole number, so the order cannot matter.
  double Got =
      thrust::transform_reduce(Values.begin(), Values.end(), LowByteSquared(),
                               0.0, cuda::std::plus<double>());
  double Want = 0;
  for (unsigned Word : Host)
    Want += LowByteSquared()(Word);
  std::printf("thrust::transform_reduce %a %s\n", Got,
              Got == Want ? "ok" : "WRONG");
  return Got == Want;
}

/// Sorts by the low half alone, which also shows whether the sort is stable.
static bool testRadixSort(Words Want, DeviceWords Keys) {
  DeviceWords Sorted(Size);
  size_t Bytes = 0;
  auto Sort = [&](void *Scratch) {
    check(cub::DeviceRadixSort::SortKeys(Scratch, Bytes, raw(Keys), raw(Sorted),
                                         Keys.size(), 0, 16));
  };
  Sort(nullptr);
  DeviceWords Scratch(Bytes / sizeof(unsigned) + 1);
  Sort(raw(Scratch));
  std::stable_sort(Want.begin(), Want.end(), [](unsigned A, unsigned B) {
    return (A & 0xffff) < (B & 0xffff);
  });
  return report("cub::DeviceRadixSort", Sorted, Want);
}

static bool testBlocks(const Words &Host, DeviceWords Values) {
  DeviceWords Prefixes(Size), Largest(Blocks);
  scanBlocks<<<Blocks, BlockSize>>>(raw(Values), raw(Prefixes), raw(Largest));
  check(cudaGetLastError());

  Words WantPrefixes(Size), WantLargest(Blocks);
  for (int Block = 0; Block < Blocks; ++Block) {
    const unsigned *First = &Host[Block * BlockSize], *End = First + BlockSize;
    std::exclusive_scan(First, End, &WantPrefixes[Block * BlockSize], 0u);
    WantLargest[Block] = *std::max_element(First, End);
  }
  bool Scanned = report("cub::BlockScan", Prefixes, WantPrefixes);
  return report("cub::BlockReduce", Largest, WantLargest) && Scanned;
}

int main() try {
  Words Host(Size);
  std::generate(Host.begin(), Host.end(), std::mt19937(1));
  const DeviceWords Device(Host);

  bool Correct = testSort(Host, Device);
  Correct &= testScan(Host, Device);
  Correct &= testTransformReduce(Host, Device);
  Correct &= testRadixSort(Host, Device);
  Correct &= testBlocks(Host, Device);
  return Correct ? 0 : 1;
} catch (const std::exception &Error) {
  std::fprintf(stderr, "%s\n", Error.what());
  return 1;
}
