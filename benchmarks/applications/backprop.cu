// Back-propagation with momentum through a network of many inputs, one small
// hidden layer and one output, trained on one example.
#include "../Harness.h"

using namespace bench;

constexpr int Hidden = 16;
/// A block has a thread for each hidden unit in each of these rows.
constexpr int Rows = 16;
constexpr int InputsPerBlock = 256;
constexpr float Target = 0.9f, Rate = 2, Momentum = 0.3f;

__host__ __device__ float sigmoid(float X) { return 1 / (1 + expf(-X)); }

/// The sum of Value down each column of the block, for row 0.
__device__ float sumRows(float Value) {
  __shared__ float Sums[Rows][Hidden];
  int Unit = threadIdx.x, Row = threadIdx.y;
  Sums[Row][Unit] = Value;
  for (int Half = Rows / 2; Half > 0; Half /= 2) {
    __syncthreads();
    if (Row < Half)
      Sums[Row][Unit] += Sums[Row + Half][Unit];
  }
  return Sums[Row][Unit];
}

/// Each block's share of each hidden unit's weighted sum.
__global__ void backpropForward(const float *Inputs, const float *Weights,
                                float *Partials, int N) {
  int Unit = threadIdx.x, First = blockIdx.x * InputsPerBlock;
  int End = min(First + InputsPerBlock, N);
  float Sum = 0;
  for (int I = First + threadIdx.y; I < End; I += Rows)
    Sum += Inputs[I] * Weights[I * Hidden + Unit];
  Sum = sumRows(Sum);
  if (threadIdx.y == 0)
    Partials[blockIdx.x * Hidden + Unit] = Sum;
}

/// One block finishes the forward pass, trains the output's weights, and finds
/// the error at each hidden unit's sum, which Scale keeps near 1.
__global__ void backpropErrors(const float *Partials, float *OutputWeights,
                               float *Errors, int Parts, float Scale) {
  __shared__ float Terms[Hidden];
  int Unit = threadIdx.x;
  float Sum = 0;
  for (int Part = threadIdx.y; Part < Parts; Part += Rows)
    Sum += Partials[Part * Hidden + Unit];
  float Activity = sigmoid(sumRows(Sum) * Scale);
  if (threadIdx.y == 0)
    Terms[Unit] = Activity * OutputWeights[Unit];
  __syncthreads();
  if (threadIdx.y != 0)
    return;

  float Total = 0;
  for (float Term : Terms)
    Total += Term;
  float Output = sigmoid(Total);
  float Error = (Target - Output) * Output * (1 - Output);
  Errors[Unit] =
      Error * OutputWeights[Unit] * Activity * (1 - Activity) * Scale;
  OutputWeights[Unit] += Rate * Error * Activity;
}

__global__ void backpropAdjust(const float *Inputs, const float *Errors,
                               float *Weights, float *Changes, int N) {
  int Unit = threadIdx.x, Input = blockIdx.x * Rows + threadIdx.y;
  if (Input >= N)
    return;
  int I = Input * Hidden + Unit;
  float Change = Rate * Errors[Unit] * Inputs[Input] + Momentum * Changes[I];
  Changes[I] = Change;
  Weights[I] += Change;
}

/// Every change to a weight is its input times a factor of its hidden unit, so
/// the reference trains only those factors.
struct Training {
  double OutputWeights[Hidden];
  double LastChange[Hidden] = {}, AllChanges[Hidden] = {};

  Training(RandomFloats Input, RandomFloats Weight, RandomFloats OutputWeight,
           int N, double Scale, int Steps) {
    double Sums[Hidden] = {}, Squares = 0;
    for (int I = 0; I < N; ++I) {
      double Value = Input(I);
      Squares += Value * Value;
      for (int Unit = 0; Unit < Hidden; ++Unit)
        Sums[Unit] += Value * Weight(I * Hidden + Unit);
    }
    for (int Unit = 0; Unit < Hidden; ++Unit)
      OutputWeights[Unit] = OutputWeight(Unit);
    for (int Step = 0; Step < Steps; ++Step)
      step(Sums, Squares, Scale);
  }

  void step(const double *Sums, double Squares, double Scale) {
    double Activities[Hidden], Total = 0;
    for (int Unit = 0; Unit < Hidden; ++Unit) {
      Activities[Unit] =
          sigmoid((Sums[Unit] + AllChanges[Unit] * Squares) * Scale);
      Total += Activities[Unit] * OutputWeights[Unit];
    }
    double Output = sigmoid(Total);
    double Push = Rate * (Target - Output) * Output * (1 - Output);
    for (int Unit = 0; Unit < Hidden; ++Unit) {
      double Slope = Activities[Unit] * (1 - Activities[Unit]) * Scale;
      LastChange[Unit] =
          Push * OutputWeights[Unit] * Slope + Momentum * LastChange[Unit];
      AllChanges[Unit] += LastChange[Unit];
      OutputWeights[Unit] += Push * Activities[Unit];
    }
  }
};

int main(int Argc, char **Argv) {
  Benchmark B("backprop", Argc, Argv);
  const int N = B.size(1 << 20, 1024), Steps = 3;
  const int Parts = blocksFor(N, InputsPerBlock);
  const float Scale = 1 / sqrtf(N);
  const dim3 Block(Hidden, Rows);

  auto Input = B.floats(0, 1);
  auto Weight = B.floats(-1, 1);
  auto OutputWeight = B.floats(-0.5f, 0.5f);
  auto Inputs = B.generate<float>(N, Input);
  auto Initial = B.generate<float>(N * Hidden, Weight);
  auto InitialOutput = B.generate<float>(Hidden, OutputWeight);
  auto Weights = B.zeros<float>(N * Hidden);
  auto Changes = B.zeros<float>(N * Hidden);
  auto OutputWeights = B.zeros<float>(Hidden);
  auto Partials = B.zeros<float>(Parts * Hidden);
  auto Errors = B.zeros<float>(Hidden);

  auto Pass = [&] {
    Weights.copyFrom(Initial);
    OutputWeights.copyFrom(InitialOutput);
    Changes.fillBytes(0);
    for (int Step = 0; Step < Steps; ++Step) {
      B.launch("backpropForward", [&] {
        backpropForward<<<Parts, Block>>>(Inputs, Weights, Partials, N);
      });
      B.launch("backpropErrors", [&] {
        backpropErrors<<<1, Block>>>(Partials, OutputWeights, Errors, Parts,
                                     Scale);
      });
      B.launch("backpropAdjust", [&] {
        backpropAdjust<<<blocksFor(N, Rows), Block>>>(Inputs, Errors, Weights,
                                                      Changes, N);
      });
    }
  };
  return B.run(Pass, [&](Verifier &V) {
    const Training Want(Input, Weight, OutputWeight, N, Scale, Steps);
    V.expectAll("output weights", OutputWeights, 1e-5,
                [&](size_t Unit) { return Want.OutputWeights[Unit]; });
    V.expect("changes", Changes, 1e-5 * Scale, [&](size_t I) {
      return Input(I / Hidden) * Want.LastChange[I % Hidden];
    });
    V.expect("weights", Weights, 1e-6, [&](size_t I) {
      return Weight(I) + Input(I / Hidden) * Want.AllChanges[I % Hidden];
    });
  });
}
