// Heat spreading along a ring.
#include "heat.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

enum { Cells = 4096, Threads = 256 };

__global__ void diffuse(const float *Old, float *New) {
  const unsigned At = blockIdx.x * blockDim.x + threadIdx.x;
  const float Sides = Old[(At - 1) % Cells] + Old[(At + 1) % Cells];
  New[At] = fmaf(0.25f, Sides, 0.5f * Old[At]);
}

static float Checkpoint[Cells];
static float *Now, *Next;

static void check(cudaError_t Status) {
  if (Status != cudaSuccess) {
    std::fprintf(stderr, "heat: %s\n", cudaGetErrorString(Status));
    std::exit(1);
  }
}

static bool start() {
  for (int At = 0; At < Cells; ++At)
    Checkpoint[At] = static_cast<float>(At % 97);
  check(cudaMalloc(&Now, sizeof Checkpoint));
  check(cudaMalloc(&Next, sizeof Checkpoint));
  return true;
}

void heatRestore() {
  [[maybe_unused]] static const bool Started = start();
  check(cudaMemcpy(Now, Checkpoint, sizeof Checkpoint, cudaMemcpyHostToDevice));
}

void heatSave() {
  check(cudaMemcpy(Checkpoint, Now, sizeof Checkpoint, cudaMemcpyDeviceToHost));
}

void heatAdvance(int Steps) {
  for (; Steps > 0; --Steps) {
    diffuse<<<Cells / Threads, Threads>>>(Now, Next);
    float *Old = Now;
    Now = Next;
    Next = Old;
  }
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

int heatChecksum() {
  unsigned Sum = 0;
  for (const float Cell : Checkpoint) {
    unsigned Bits = 0;
    std::memcpy(&Bits, &Cell, sizeof Bits);
    Sum = (Sum ^ Bits) * 16777619;
  }
  return static_cast<int>(Sum >> 1);
}
