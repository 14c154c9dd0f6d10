// Lloyd's k-means clustering. Points and centres are stored feature by feature.
// Features are whole numbers, such as a pixel's bands, so integer atomics give
// their sums exactly and in any order.
#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 256;
constexpr int Features = 8, Clusters = 8;
/// A sum for each feature of each cluster, and then each cluster's size.
constexpr int TotalCount = (Features + 1) * Clusters;

/// fmaf rounds alike on the CPU and the GPU, so both settle near ties alike.
__host__ __device__ int nearest(const float *Points, const float *Centres,
                                int N, int Point) {
  int Best = 0;
  float Least = INFINITY;
  for (int Cluster = 0; Cluster < Clusters; ++Cluster) {
    float Distance = 0;
    for (int F = 0; F < Features; ++F) {
      float Offset = Points[F * N + Point] - Centres[F * Clusters + Cluster];
      Distance = fmaf(Offset, Offset, Distance);
    }
    if (Distance < Least) {
      Least = Distance;
      Best = Cluster;
    }
  }
  return Best;
}

__global__ void kmeansAssign(const float *Points, const float *Centres,
                             int *Labels, int N) {
  int Point = blockIdx.x * blockDim.x + threadIdx.x;
  if (Point < N)
    Labels[Point] = nearest(Points, Centres, N, Point);
}

__global__ void kmeansSum(const float *Points, const int *Labels, int *Totals,
                          int N) {
  __shared__ int Local[TotalCount];
  int T = threadIdx.x, Point = blockIdx.x * blockDim.x + T;
  if (T < TotalCount)
    Local[T] = 0;
  __syncthreads();
  if (Point < N) {
    int Cluster = Labels[Point];
    for (int F = 0; F < Features; ++F)
      atomicAdd(&Local[F * Clusters + Cluster],
                static_cast<int>(Points[F * N + Point]));
    atomicAdd(&Local[Features * Clusters + Cluster], 1);
  }
  __syncthreads();
  if (T < TotalCount)
    atomicAdd(&Totals[T], Local[T]);
}

/// One thread for each feature of each centre. An empty cluster stays put.
__global__ void kmeansMove(const int *Totals, float *Centres) {
  int T = threadIdx.x;
  int Members = Totals[Features * Clusters + T % Clusters];
  if (Members > 0)
    Centres[T] = static_cast<float>(Totals[T]) / Members;
}

static void refine(const std::vector<float> &Points,
                   std::vector<float> &Centres, std::vector<int> &Labels) {
  const int N = Labels.size();
  int Sums[Clusters][Features] = {}, Members[Clusters] = {};
  for (int Point = 0; Point < N; ++Point) {
    int Cluster = nearest(Points.data(), Centres.data(), N, Point);
    Labels[Point] = Cluster;
    ++Members[Cluster];
    for (int F = 0; F < Features; ++F)
      Sums[Cluster][F] += static_cast<int>(Points[F * N + Point]);
  }
  for (int Cluster = 0; Cluster < Clusters; ++Cluster)
    for (int F = 0; F < Features && Members[Cluster] > 0; ++F)
      Centres[F * Clusters + Cluster] =
          static_cast<float>(Sums[Cluster][F]) / Members[Cluster];
}

int main(int Argc, char **Argv) {
  Benchmark B("kmeans", Argc, Argv);
  const int N = B.size(1000000, 6000), Rounds = 3;
  const unsigned Grid = blocksFor(N, BlockSize);

  auto Feature = B.integers(0, 256);
  std::vector<float> HostPoints(Features * N), HostCentres(Features * Clusters);
  for (size_t I = 0; I < HostPoints.size(); ++I)
    HostPoints[I] = Feature(I);
  // The first points are the first centres.
  for (size_t I = 0; I < HostCentres.size(); ++I)
    HostCentres[I] = HostPoints[I / Clusters * N + I % Clusters];
  auto Points = B.generate<float>(HostPoints.size(), Feature);
  auto Initial = B.generate<float>(HostCentres.size(),
                                   [&](size_t I) { return HostCentres[I]; });
  auto Centres = B.zeros<float>(HostCentres.size());
  auto Labels = B.zeros<int>(N);
  auto Totals = B.zeros<int>(TotalCount);

  auto Pass = [&] {
    Centres.copyFrom(Initial);
    for (int Round = 0; Round < Rounds; ++Round) {
      Totals.fillBytes(0);
      B.launch("kmeansAssign", [&] {
        kmeansAssign<<<Grid, BlockSize>>>(Points, Centres, Labels, N);
      });
      B.launch("kmeansSum", [&] {
        kmeansSum<<<Grid, BlockSize>>>(Points, Labels, Totals, N);
      });
      B.launch("kmeansMove", [&] {
        kmeansMove<<<1, Features * Clusters>>>(Totals, Centres);
      });
    }
  };
  return B.run(Pass, [&](Verifier &V) {
    std::vector<int> Want(N);
    for (int Round = 0; Round < Rounds; ++Round)
      refine(HostPoints, HostCentres, Want);
    V.expectAll("labels", Labels, 0, [&](size_t I) { return Want[I]; });
    V.expectAll("centres", Centres, 0,
                [&](size_t I) { return HostCentres[I]; });
  });
}
