// Fourier transforms of many complex signals, a block to each, by Stockham's
// radix-2 method, which needs no bit reversal.
#include "../Harness.h"

using namespace bench;

constexpr int Points = 512;
/// Each thread does one butterfly of each stage.
constexpr int Half = Points / 2;

__global__ void fftStockham(const float2 *In, float2 *Out) {
  __shared__ float2 Signal[Points];
  int T = threadIdx.x, First = blockIdx.x * Points;
  float2 Even = In[First + T], Odd = In[First + T + Half];

  // Each stage joins pairs of transforms of Span points.
  for (int Span = 1; Span < Points; Span *= 2) {
    int K = T & (Span - 1);
    float Sine, Cosine;
    sincospif(-static_cast<float>(K) / Span, &Sine, &Cosine);
    float2 Turned = {Odd.x * Cosine - Odd.y * Sine,
                     Odd.x * Sine + Odd.y * Cosine};
    Signal[2 * T - K] = {Even.x + Turned.x, Even.y + Turned.y};
    Signal[2 * T - K + Span] = {Even.x - Turned.x, Even.y - Turned.y};
    __syncthreads();
    Even = Signal[T];
    Odd = Signal[T + Half];
    __syncthreads();
  }
  Out[First + T] = Even;
  Out[First + T + Half] = Odd;
}

static float2 *asComplex(float *Data) {
  return reinterpret_cast<float2 *>(Data);
}

int main(int Argc, char **Argv) {
  Benchmark B("fft", Argc, Argv);
  const int Signals = B.size(1 << 15, 16), Floats = 2 * Points;

  auto Value = B.floats(-1, 1);
  auto In = B.generate<float>(Signals * Floats, Value);
  auto Out = B.zeros<float>(Signals * Floats);

  auto Pass = [&] {
    B.launch("fftStockham", [&] {
      fftStockham<<<Signals, Half>>>(asComplex(In), asComplex(Out));
    });
  };
  return B.run(Pass, [&](Verifier &V) {
    double Sines[Points], Cosines[Points];
    for (int I = 0; I < Points; ++I) {
      Sines[I] = std::sin(-2 * M_PI * I / Points);
      Cosines[I] = std::cos(-2 * M_PI * I / Points);
    }
    // The transform by its definition.
    V.expect("spectra", Out, 1e-4, [&](size_t I) {
      size_t First = I - I % Floats, Frequency = I % Floats / 2;
      double Sum = 0;
      for (size_t Time = 0; Time < Points; ++Time) {
        double Real = Value(First + 2 * Time);
        double Imaginary = Value(First + 2 * Time + 1);
        size_t Angle = Time * Frequency % Points;
        Sum += I % 2 ? Real * Sines[Angle] + Imaginary * Cosines[Angle]
                     : Real * Cosines[Angle] - Imaginary * Sines[Angle];
      }
      return Sum;
    });
  });
}
