// Prices European calls and puts by the Black-Scholes formula.
#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 256;

/// The normal distribution function, by Abramowitz and Stegun's 26.2.17.
static __device__ float normalBelow(float X) {
  float T = 1.0f / (1.0f + 0.2316419f * fabsf(X));
  float Series = 1.330274429f;
  Series = Series * T - 1.821255978f;
  Series = Series * T + 1.781477937f;
  Series = Series * T - 0.356563782f;
  Series = Series * T + 0.319381530f;
  float Tail = 0.3989422804f * expf(-0.5f * X * X) * Series * T;
  return X > 0 ? 1.0f - Tail : Tail;
}

__global__ void priceOptions(const float *Spots, const float *Strikes,
                             const float *Terms, float *Calls, float *Puts,
                             float Rate, float Volatility, int N) {
  int T = blockIdx.x * blockDim.x + threadIdx.x;
  if (T >= N)
    return;
  float Spot = Spots[T], Strike = Strikes[T], Years = Terms[T];
  float Spread = Volatility * sqrtf(Years);
  float Drift = (Rate + 0.5f * Volatility * Volatility) * Years;
  float D1 = (logf(Spot / Strike) + Drift) / Spread;
  float Below1 = normalBelow(D1), Below2 = normalBelow(D1 - Spread);
  float Discounted = Strike * expf(-Rate * Years);
  Calls[T] = Spot * Below1 - Discounted * Below2;
  Puts[T] = Discounted * (1.0f - Below2) - Spot * (1.0f - Below1);
}

int main(int Argc, char **Argv) {
  Benchmark B("blackscholes", Argc, Argv);
  const int N = B.size(1 << 23, 1 << 13);
  const float Rate = 0.03f, Volatility = 0.25f;

  auto Spot = B.floats(20, 100);
  auto Strike = B.floats(20, 100);
  auto Term = B.floats(0.25f, 5);
  auto Spots = B.generate<float>(N, Spot);
  auto Strikes = B.generate<float>(N, Strike);
  auto Terms = B.generate<float>(N, Term);
  auto Calls = B.zeros<float>(N);
  auto Puts = B.zeros<float>(N);

  auto Pass = [&] {
    B.launch("priceOptions", [&] {
      priceOptions<<<blocksFor(N, BlockSize), BlockSize>>>(
          Spots, Strikes, Terms, Calls, Puts, Rate, Volatility, N);
    });
  };
  // Sign is 1 for a call and -1 for a put.
  auto Price = [&](size_t I, double Sign) {
    double Years = Term(I), Spread = Volatility * std::sqrt(Years);
    double Discounted = Strike(I) * std::exp(-Rate * Years);
    double D1 = std::log(Spot(I) / Discounted) / Spread + Spread / 2;
    auto Below = [](double X) { return std::erfc(-X / std::sqrt(2.0)) / 2; };
    return Sign * (Spot(I) * Below(Sign * D1) -
                   Discounted * Below(Sign * (D1 - Spread)));
  };
  return B.run(Pass, [&](Verifier &V) {
    V.expect("calls", Calls, 1e-3, [&](size_t I) { return Price(I, 1); });
    V.expect("puts", Puts, 1e-3, [&](size_t I) { return Price(I, -1); });
  });
}
