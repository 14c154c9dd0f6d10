// Seeded random input. A value depends only on its stream and its index, so a
// CPU reference can read any input element without a host copy of the array.
#ifndef SDCOPT_BENCHMARKS_RANDOM_H
#define SDCOPT_BENCHMARKS_RANDOM_H

#include <cstdint>

namespace bench {

/// Output number Index of the SplitMix64 generator that starts at Key.
inline uint64_t randomBits(uint64_t Key, uint64_t Index) {
  uint64_t Bits = Key + (Index + 1) * 0x9e3779b97f4a7c15;
  Bits = (Bits ^ Bits >> 30) * 0xbf58476d1ce4e5b9;
  Bits = (Bits ^ Bits >> 27) * 0x94d049bb133111eb;
  return Bits ^ Bits >> 31;
}

/// Floats spread evenly between Low and High.
struct RandomFloats {
  uint64_t Key;
  float Low, High;

  float operator()(uint64_t Index) const {
    int Fraction = static_cast<int>(randomBits(Key, Index) >> 40);
    return Low + (High - Low) * 0x1p-24f * static_cast<float>(Fraction);
  }
};

/// Integers from Low up to, but not including, High.
struct RandomIntegers {
  uint64_t Key;
  int Low, High;

  int operator()(uint64_t Index) const {
    uint64_t Fraction = randomBits(Key, Index) >> 32;
    return Low + static_cast<int>(Fraction * (High - Low) >> 32);
  }
};

} // namespace bench

#endif
