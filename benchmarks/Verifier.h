// Reads outputs back, hashes all their bits, and compares them with a CPU
// reference.
#ifndef SDCOPT_BENCHMARKS_VERIFIER_H
#define SDCOPT_BENCHMARKS_VERIFIER_H

#include "Device.h"
#include "Random.h"

#include <cmath>
#include <cstring>

namespace bench {

class Verifier {
public:
  /// With Sampled, expect() compares only elements that SampleKey picks.
  Verifier(bool Sampled, uint64_t SampleKey)
      : Sampled(Sampled), SampleKey(SampleKey) {}

  /// Element I must be within Tolerance * max(1, |Want(I)|) of Want(I). A
  /// sample holds about Samples elements, the first and last among them.
  template <class T, class Reference>
  void expect(const char *Name, DeviceArray<T> Output, double Tolerance,
              Reference Want, size_t Samples = 4096) {
    size_t LongestGap = Sampled ? 2 * Output.Size / Samples : 0;
    size_t Next = 0, Wrong = 0;
    Output.forEachChunk([&](size_t First, T *Buffer, size_t Count) {
      CHECK_CUDA(cudaMemcpy(Buffer, Output.Data + First, Count * sizeof(T),
                            cudaMemcpyDeviceToHost));
      addToHash(Buffer, Count * sizeof(T));
      for (; Next < First + Count; Next = after(Next, LongestGap, Output.Size))
        if (!matches(Name, Next, Buffer[Next - First], Want(Next), Tolerance,
                     /*Report=*/Wrong < 3))
          ++Wrong;
    });
    Correct = Correct && Wrong == 0;
  }

  /// The same for every element at any size, where the reference is cheap.
  template <class T, class Reference>
  void expectAll(const char *Name, DeviceArray<T> Output, double Tolerance,
                 Reference Want) {
    expect(Name, Output, Tolerance, Want, SIZE_MAX);
  }

  bool correct() const { return Correct; }
  uint64_t hash() const { return randomBits(Hash, 0); }

private:
  size_t after(size_t Index, size_t LongestGap, size_t Size) const {
    if (LongestGap <= 2 || Index + 1 == Size)
      return Index + 1;
    size_t Next = Index + 1 + randomBits(SampleKey, Index) % LongestGap;
    return Next < Size ? Next : Size - 1;
  }

  static bool matches(const char *Name, size_t Index, double Got, double Want,
                      double Tolerance, bool Report) {
    // In this direction a NaN fails.
    if (std::fabs(Got - Want) <= Tolerance * std::fmax(1.0, std::fabs(Want)))
      return true;
    if (Report)
      std::fprintf(stderr, "%s[%zu] is %.10g, not %.10g\n", Name, Index, Got,
                   Want);
    return false;
  }

  void addToHash(const void *Data, size_t Size) {
    const char *Bytes = static_cast<const char *>(Data);
    uint64_t State = Hash;
    auto Absorb = [&](size_t Count) {
      uint64_t Word = 0;
      std::memcpy(&Word, Bytes, Count);
      Bytes += Count;
      // Each step is a bijection, so one changed word always shows.
      State = ((State << 29 | State >> 35) ^ Word) * 0x9e3779b97f4a7c15;
    };
    for (; Size >= 8; Size -= 8)
      Absorb(8);
    Absorb(Size);
    Hash = State;
  }

  bool Sampled;
  uint64_t SampleKey;
  bool Correct = true;
  uint64_t Hash = 1;
};

} // namespace bench

#endif
