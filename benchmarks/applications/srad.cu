// Speckle-reducing anisotropic diffusion, which smooths an ultrasound image but
// keeps its edges. A patch in one corner shows how strong the speckle is.
#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 256;
constexpr int Patch = 64;
constexpr float TimeStep = 0.5f;

/// How much brighter each neighbour of a pixel is.
struct alignas(16) Slopes {
  float North, South, West, East;
};

/// A pixel at the edge is its own neighbour.
__host__ __device__ Slopes slopesAt(const float *Image, int Size, int X,
                                    int Y) {
  float Here = Image[Y * Size + X];
  return {Image[max(Y - 1, 0) * Size + X] - Here,
          Image[min(Y + 1, Size - 1) * Size + X] - Here,
          Image[Y * Size + max(X - 1, 0)] - Here,
          Image[Y * Size + min(X + 1, Size - 1)] - Here};
}

/// 1 where the image varies no more than speckle does, and near 0 at an edge.
__host__ __device__ float diffusivity(Slopes S, float Here, float Speckle) {
  float Gradient = (S.North * S.North + S.South * S.South + S.West * S.West +
                    S.East * S.East) /
                   (Here * Here);
  float Laplacian = (S.North + S.South + S.West + S.East) / Here;
  float Mean = 1 + Laplacian / 4;
  float Variation = (Gradient / 2 - Laplacian * Laplacian / 16) / (Mean * Mean);
  float Value = 1 / (1 + (Variation - Speckle) / (Speckle * (1 + Speckle)));
  return fminf(fmaxf(Value, 0), 1);
}

__host__ __device__ float inflow(Slopes S, const float *Diffusivities, int Size,
                                 int X, int Y) {
  return Diffusivities[Y * Size + X] * (S.North + S.West) +
         Diffusivities[min(Y + 1, Size - 1) * Size + X] * S.South +
         Diffusivities[Y * Size + min(X + 1, Size - 1)] * S.East;
}

/// The patch's variance over its squared mean, by one block.
__global__ void sradSpeckle(const float *Image, float *Speckle, int Size) {
  __shared__ float Sums[BlockSize], Squares[BlockSize];
  int T = threadIdx.x;
  float Sum = 0, Square = 0;
  for (int I = T; I < Patch * Patch; I += BlockSize) {
    float Value = Image[I / Patch * Size + I % Patch];
    Sum += Value;
    Square += Value * Value;
  }
  Sums[T] = Sum;
  Squares[T] = Square;
  for (int Half = BlockSize / 2; Half > 0; Half /= 2) {
    __syncthreads();
    if (T < Half) {
      Sums[T] += Sums[T + Half];
      Squares[T] += Squares[T + Half];
    }
  }
  if (T == 0)
    *Speckle = Squares[0] * (Patch * Patch) / (Sums[0] * Sums[0]) - 1;
}

__global__ void sradDiffusivity(const float *Image, const float *Speckle,
                                Slopes *AllSlopes, float *Diffusivities,
                                int Size) {
  int X = blockIdx.x * blockDim.x + threadIdx.x;
  int Y = blockIdx.y * blockDim.y + threadIdx.y;
  if (X >= Size || Y >= Size)
    return;
  Slopes S = slopesAt(Image, Size, X, Y);
  AllSlopes[Y * Size + X] = S;
  Diffusivities[Y * Size + X] = diffusivity(S, Image[Y * Size + X], *Speckle);
}

__global__ void sradUpdate(float *Image, const Slopes *AllSlopes,
                           const float *Diffusivities, int Size) {
  int X = blockIdx.x * blockDim.x + threadIdx.x;
  int Y = blockIdx.y * blockDim.y + threadIdx.y;
  if (X < Size && Y < Size)
    Image[Y * Size + X] +=
        TimeStep / 4 *
        inflow(AllSlopes[Y * Size + X], Diffusivities, Size, X, Y);
}

static std::vector<float> smooth(RandomFloats Pixel, int Size, int Steps) {
  std::vector<float> Now(Size * Size), Next(Now.size()), Rates(Now.size());
  for (size_t I = 0; I < Now.size(); ++I)
    Now[I] = Pixel(I);
  for (int Step = 0; Step < Steps; ++Step, Now.swap(Next)) {
    double Mean = 0, Square = 0;
    for (int I = 0; I < Patch * Patch; ++I) {
      double Value = Now[I / Patch * Size + I % Patch];
      Mean += Value / (Patch * Patch);
      Square += Value * Value / (Patch * Patch);
    }
    float Speckle = Square / (Mean * Mean) - 1;
    for (int Y = 0, I = 0; Y < Size; ++Y)
      for (int X = 0; X < Size; ++X, ++I)
        Rates[I] =
            diffusivity(slopesAt(Now.data(), Size, X, Y), Now[I], Speckle);
    for (int Y = 0, I = 0; Y < Size; ++Y)
      for (int X = 0; X < Size; ++X, ++I)
        Next[I] = Now[I] + TimeStep / 4 *
                               inflow(slopesAt(Now.data(), Size, X, Y),
                                      Rates.data(), Size, X, Y);
  }
  return Now;
}

int main(int Argc, char **Argv) {
  Benchmark B("srad", Argc, Argv);
  const int Size = B.size(2048, 96), Steps = 4;
  const dim3 Block(32, 8), Grid = blocksFor(Size, Size, Block);

  auto Pixel = B.floats(0.5f, 2.5f);
  auto Initial = B.generate<float>(Size * Size, Pixel);
  auto Image = B.zeros<float>(Size * Size);
  auto *AllSlopes =
      reinterpret_cast<Slopes *>(B.zeros<float>(4 * Size * Size).Data);
  auto Diffusivities = B.zeros<float>(Size * Size);
  auto Speckle = B.zeros<float>(1);

  auto Pass = [&] {
    Image.copyFrom(Initial);
    for (int Step = 0; Step < Steps; ++Step) {
      B.launch("sradSpeckle",
               [&] { sradSpeckle<<<1, BlockSize>>>(Image, Speckle, Size); });
      B.launch("sradDiffusivity", [&] {
        sradDiffusivity<<<Grid, Block>>>(Image, Speckle, AllSlopes,
                                         Diffusivities, Size);
      });
      B.launch("sradUpdate", [&] {
        sradUpdate<<<Grid, Block>>>(Image, AllSlopes, Diffusivities, Size);
      });
    }
  };
  return B.run(Pass, [&](Verifier &V) {
    std::vector<float> Want = smooth(Pixel, Size, Steps);
    V.expectAll("image", Image, 1e-4, [&](size_t I) { return Want[I]; });
  });
}
