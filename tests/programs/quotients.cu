// Twins that verify a quotient or a root meet the values at which that could
// fail. Prints a checksum for each kernel.
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

constexpr int Count = 512, Results = 4;

template <typename T> __global__ void reals(const T *In, T *Out) {
  const T A = In[blockIdx.x], B = In[threadIdx.x];
  const T Found[Results] = {A / B, 1 / B, sqrt(A), A / 3};
  for (int At = 0; At < Results; ++At)
    Out[(At * Count + blockIdx.x) * Count + threadIdx.x] =
        isnan(Found[At]) ? 7 : Found[At];
}

// In PTX, since C++ leaves a division by 0 and an overflow undefined.
__global__ void integers(const uint32_t *In, uint32_t *Out) {
  const uint32_t A = In[blockIdx.x], B = In[threadIdx.x];
  uint32_t Found[Results];
  asm("div.u32 %0, %4, %5; div.s32 %1, %4, %5; div.s32 %2, %4, -7;"
      "div.u32 %3, 1000000, %5;"
      : "=&r"(Found[0]), "=&r"(Found[1]), "=&r"(Found[2]), "=&r"(Found[3])
      : "r"(A), "r"(B));
  for (int At = 0; At < Results; ++At)
    Out[(At * Count + blockIdx.x) * Count + threadIdx.x] = Found[At];
}

/// The extremes of T and their negatives, and then random bits.
template <typename T> static std::vector<T> awkwardValues() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> Values;
  for (const T Value :
       {T(0), T(1), T(2), T(3), T(1024), Limits::max(), T(Limits::max() / 2),
        T(Limits::max() / 2 + 1), Limits::min(), T(Limits::min() * 3),
        Limits::denorm_min(), Limits::infinity(), Limits::quiet_NaN(),
        T(1 + Limits::epsilon()), T(2 - Limits::epsilon())})
    Values.insert(Values.end(), {Value, T(-Value)});
  std::mt19937_64 Random(1);
  while (Values.size() < Count) {
    const uint64_t Bits = Random() >> (Values.size() % 4 ? 0 : Random() % 64);
    std::memcpy(&Values.emplace_back(), &Bits, sizeof(T));
  }
  return Values;
}

template <typename T>
static bool run(const char *Name, void (*Kernel)(const T *, T *)) {
  std::vector<uint8_t> Bytes(sizeof(T) * Results * Count * Count);
  T *In = nullptr, *Out = nullptr;
  cudaMalloc(&In, Count * sizeof(T));
  cudaMalloc(&Out, Bytes.size());
  cudaMemset(Out, 0, Bytes.size());
  cudaMemcpy(In, awkwardValues<T>().data(), Count * sizeof(T),
             cudaMemcpyHostToDevice);
  Kernel<<<Count, Count>>>(In, Out);
  const cudaError_t Status =
      cudaMemcpy(Bytes.data(), Out, Bytes.size(), cudaMemcpyDeviceToHost);
  uint32_t Sum = 0;
  for (const uint8_t Byte : Bytes)
    Sum = Sum * 31 + Byte;
  std::printf("%s: %s, %08x\n", Name, cudaGetErrorName(Status), Sum);
  return Status == cudaSuccess;
}

int main() {
  return !(run("float", reals<float>) && run("double", reals<double>) &&
           run("integers", integers));
}
