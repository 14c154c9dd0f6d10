// Layer normalisation and then softmax, as in a transformer, over each row of a
// matrix. A block takes one row.
#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 256;
constexpr int Lanes = 32, Warps = BlockSize / Lanes;
constexpr float Epsilon = 1e-5f;

struct Add {
  __device__ float operator()(float A, float B) const { return A + B; }
};
struct Larger {
  __device__ float operator()(float A, float B) const { return fmaxf(A, B); }
};

/// Combines Value over the block, and gives each thread the result.
template <class Operator>
__device__ float overBlock(float Value, Operator Combine) {
  __shared__ float Partials[Warps];
  for (int Mask = Lanes / 2; Mask > 0; Mask /= 2)
    Value = Combine(Value, __shfl_xor_sync(0xffffffff, Value, Mask));
  if (threadIdx.x % Lanes == 0)
    Partials[threadIdx.x / Lanes] = Value;
  __syncthreads();
  Value = Partials[0];
  for (int Warp = 1; Warp < Warps; ++Warp)
    Value = Combine(Value, Partials[Warp]);
  // The next call overwrites Partials.
  __syncthreads();
  return Value;
}

__global__ void layerNorm(const float *In, const float *Gains,
                          const float *Biases, float *Out, int Width) {
  In += blockIdx.x * Width;
  Out += blockIdx.x * Width;
  float Sum = 0;
  for (int I = threadIdx.x; I < Width; I += BlockSize)
    Sum += In[I];
  float Mean = overBlock(Sum, Add()) / Width;
  float Squares = 0;
  for (int I = threadIdx.x; I < Width; I += BlockSize)
    Squares += (In[I] - Mean) * (In[I] - Mean);
  float Scale = rsqrtf(overBlock(Squares, Add()) / Width + Epsilon);
  for (int I = threadIdx.x; I < Width; I += BlockSize)
    Out[I] = (In[I] - Mean) * Scale * Gains[I] + Biases[I];
}

__global__ void softmaxRows(const float *In, float *Out, int Width) {
  In += blockIdx.x * Width;
  Out += blockIdx.x * Width;
  float Peak = -INFINITY;
  for (int I = threadIdx.x; I < Width; I += BlockSize)
    Peak = fmaxf(Peak, In[I]);
  Peak = overBlock(Peak, Larger());
  float Sum = 0;
  for (int I = threadIdx.x; I < Width; I += BlockSize)
    Sum += expf(In[I] - Peak);
  float Scale = 1 / overBlock(Sum, Add());
  for (int I = threadIdx.x; I < Width; I += BlockSize)
    Out[I] = expf(In[I] - Peak) * Scale;
}

/// Works out a row at a time, and keeps the last.
class Reference {
public:
  Reference(RandomFloats Value, RandomFloats Gain, RandomFloats Bias, int Width)
      : Value(Value), Gain(Gain), Bias(Bias), Row(Width) {}

  double normalised(size_t I) {
    if (I - I % Row.size() != First)
      compute(I - I % Row.size());
    return Row[I - First];
  }

  double probability(size_t I) {
    double Weight = std::exp(normalised(I));
    return Weight / Weights;
  }

private:
  void compute(size_t Start) {
    First = Start;
    double Mean = 0, Square = 0;
    for (size_t I = 0; I < Row.size(); ++I) {
      Row[I] = Value(First + I);
      Mean += Row[I] / Row.size();
      Square += Row[I] * Row[I] / Row.size();
    }
    double Scale = 1 / std::sqrt(Square - Mean * Mean + Epsilon);
    Weights = 0;
    for (size_t I = 0; I < Row.size(); ++I) {
      Row[I] = (Row[I] - Mean) * Scale * Gain(I) + Bias(I);
      Weights += std::exp(Row[I]);
    }
  }

  RandomFloats Value, Gain, Bias;
  std::vector<double> Row;
  size_t First = SIZE_MAX;
  double Weights = 0;
};

int main(int Argc, char **Argv) {
  Benchmark B("softmax", Argc, Argv);
  const int Rows = B.size(16384, 20), Width = B.size(2048, 1000);

  auto Value = B.floats(-3, 5);
  auto Gain = B.floats(0.5f, 1.5f);
  auto Bias = B.floats(-0.5f, 0.5f);
  auto In = B.generate<float>(Rows * Width, Value);
  auto Gains = B.generate<float>(Width, Gain);
  auto Biases = B.generate<float>(Width, Bias);
  auto Normalised = B.zeros<float>(Rows * Width);
  auto Probabilities = B.zeros<float>(Rows * Width);

  auto Pass = [&] {
    B.launch("layerNorm", [&] {
      layerNorm<<<Rows, BlockSize>>>(In, Gains, Biases, Normalised, Width);
    });
    B.launch("softmaxRows", [&] {
      softmaxRows<<<Rows, BlockSize>>>(Normalised, Probabilities, Width);
    });
  };
  return B.run(Pass, [&](Verifier &V) {
    Reference Want(Value, Gain, Bias, Width);
    V.expect("normalised", Normalised, 1e-5,
             [&](size_t I) { return Want.normalised(I); });
    V.expect("probabilities", Probabilities, 1e-7,
             [&](size_t I) { return Want.probability(I); });
  });
}
