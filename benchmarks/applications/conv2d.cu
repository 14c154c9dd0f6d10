// Convolves an image with a 5x5 filter held in constant memory. Pixels beyond
// the edges count as zero.
#include "../Harness.h"

using namespace bench;

constexpr int Radius = 2;
constexpr int Side = 2 * Radius + 1;

__constant__ float Filter[Side * Side];

__global__ void convolve(const float *__restrict__ In, float *__restrict__ Out,
                         int Width, int Height) {
  int X = blockIdx.x * blockDim.x + threadIdx.x;
  int Y = blockIdx.y * blockDim.y + threadIdx.y;
  if (X >= Width || Y >= Height)
    return;
  float Sum = 0;
  for (int Down = 0; Down < Side; ++Down) {
    for (int Across = 0; Across < Side; ++Across) {
      int Row = Y + Down - Radius, Column = X + Across - Radius;
      if (Row >= 0 && Row < Height && Column >= 0 && Column < Width)
        Sum += Filter[Down * Side + Across] * In[Row * Width + Column];
    }
  }
  Out[Y * Width + X] = Sum;
}

int main(int Argc, char **Argv) {
  Benchmark B("conv2d", Argc, Argv);
  const int Width = B.size(4096, 128), Height = Width;
  const dim3 Block(32, 8), Grid = blocksFor(Width, Height, Block);

  auto Pixel = B.floats(0, 1);
  auto Weight = B.floats(-1, 1);
  fillConstant(Filter, Weight);
  auto In = B.generate<float>(Width * Height, Pixel);
  auto Out = B.zeros<float>(In.Size);

  auto Pass = [&] {
    B.launch("convolve",
             [&] { convolve<<<Grid, Block>>>(In, Out, Width, Height); });
  };
  auto Want = [&](int I) {
    double Sum = 0;
    for (int Tap = 0; Tap < Side * Side; ++Tap) {
      int X = I % Width + Tap % Side - Radius;
      int Y = I / Width + Tap / Side - Radius;
      if (X >= 0 && X < Width && Y >= 0 && Y < Height)
        Sum += double{Weight(Tap)} * Pixel(Y * Width + X);
    }
    return Sum;
  };
  return B.run(Pass, [&](Verifier &V) { V.expect("image", Out, 1e-4, Want); });
}
