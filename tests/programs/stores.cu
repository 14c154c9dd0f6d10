// Vectors of narrow values and of constants, in registers of every width, and
// an update whose store comes long after its load.
#include <cstdint>
#include <cstdio>

namespace {
constexpr int Threads = 64, Words = 24;
} // namespace

__global__ void vectors(const unsigned *In, unsigned *All) {
  const unsigned X = In[threadIdx.x], Y = X * X, Z = Y * X;
  const uint64_t Wide = uint64_t{Z} * Y;
  unsigned *Out = All + size_t{Words} * threadIdx.x;
  *reinterpret_cast<uchar4 *>(Out) = make_uchar4(X, Y, Z, 255);
  *reinterpret_cast<char2 *>(Out + 1) = make_char2(-3, static_cast<char>(Z));
  *reinterpret_cast<ushort4 *>(Out + 2) = make_ushort4(Z, 7, Y, X);
  *reinterpret_cast<float4 *>(Out + 4) =
      make_float4(0, static_cast<float>(X), -0.0F, 2.5F);
  asm volatile("st.v4.u8 [%0], {%1, %2, %3, 9};" ::"l"(Out + 8), "r"(X), "r"(Y),
               "r"(Z));
  asm volatile("st.v2.s16 [%0+36], {%1, -2};" ::"l"(Out), "l"(Wide));
  asm volatile("st.volatile.v4.b16 [%0+40], {1, 2, 3, 0xfffe};" ::"l"(Out));
  asm volatile("{ .reg .pred p; setp.gt.s32 p, %1, 0; @p st.v2.u8 [%0+50], "
               "{%2, %1}; }" ::"l"(Out),
               "r"(Y), "r"(Z));
  *reinterpret_cast<double2 *>(Out + 16) = make_double2(0.1, 0.3 * X);
  Out[20] = (1U << (X & 31)) + (0x80000000U >> (Y & 31)) +
            static_cast<unsigned>(-77 >> (Z & 7)) +
            static_cast<unsigned>((3ULL << (Y & 63)) >> 30);
}

__global__ void lateStore(unsigned *All) {
  unsigned *Own = All + size_t{Words} * threadIdx.x + 20, Value = *Own;
#pragma unroll
  for (unsigned Round = 0; Round < 48; ++Round)
    Value = Value * Value + Round;
  *Own = Value;
}

int main() {
  unsigned Host[Threads * Words], *In = nullptr, *Out = nullptr, Sum = 0;
  for (unsigned I = 0; I < Threads; ++I)
    Host[I] = 0x9e3779b9 * (I + 1);
  cudaMalloc(&In, Threads * sizeof *In);
  cudaMalloc(&Out, sizeof Host);
  cudaMemcpy(In, Host, Threads * sizeof *In, cudaMemcpyHostToDevice);
  cudaMemset(Out, 0x5a, sizeof Host);
  vectors<<<1, Threads>>>(In, Out);
  lateStore<<<1, Threads>>>(Out);
  const cudaError_t Status =
      cudaMemcpy(Host, Out, sizeof Host, cudaMemcpyDeviceToHost);
  for (const unsigned Word : Host)
    Sum = Sum * 31 + Word;
  std::printf("%s %08x\n", cudaGetErrorName(Status), Sum);
  return Status;
}
