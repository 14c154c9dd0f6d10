// One warp adds up terms that can be worked out by hand, so a fault's effect on
// the sum shows exactly which value it changed, and how.
#include <cstdio>

__global__ void tiny(double *Sum, unsigned Rounds, unsigned Seed) {
  const unsigned Lane = threadIdx.x;
  unsigned Product = 0, Choice = 0;
  asm volatile("mad.lo.u32 %0, %1, 7, %2;"
               : "=r"(Product)
               : "r"(Lane), "r"(Seed));
  asm volatile(
      "{ .reg .pred p; setp.lt.u32 p, %1, 8; selp.u32 %0, %2, 300, p; }"
      : "=r"(Choice)
      : "r"(Lane), "r"(Lane));
  // The same in every lane, so ptxas keeps it in uniform registers.
  unsigned Common = Seed;
#pragma unroll 1
  for (unsigned Round = 0; Round < Rounds; ++Round)
    Common = Round == 1 ? Common + 5000 : Common ^ Round;
  atomicAdd(Sum, static_cast<double>(Product) + Choice + Common);
}

int main() {
  double *Sum = nullptr, Result = 0;
  cudaMalloc(&Sum, sizeof Result);
  cudaMemset(Sum, 0, sizeof Result);
  tiny<<<1, 32>>>(Sum, 3, 1000);
  cudaMemcpy(&Result, Sum, sizeof Result, cudaMemcpyDeviceToHost);
  std::printf("%.0f\n", Result);
  return cudaGetLastError() != cudaSuccess;
}
