// Lattice Boltzmann flow in double precision: nine velocities in two
// dimensions, one relaxation time, periodic edges, and solid cells that bounce
// the fluid back. Each velocity's populations form one plane of the array.
#include "../Harness.h"

using namespace bench;

constexpr int Directions = 9;
constexpr double Relaxation = 1.2;

/// Directions run through a 3x3 square, so that D and 8 - D are opposite.
__host__ __device__ int stepX(int D) { return D % 3 - 1; }
__host__ __device__ int stepY(int D) { return D / 3 - 1; }
__host__ __device__ double weight(int D) {
  return (stepX(D) ? 1.0 / 6 : 2.0 / 3) * (stepY(D) ? 1.0 / 6 : 2.0 / 3);
}

__host__ __device__ int wrap(int I, int Size) {
  if (I < 0)
    return I + Size;
  return I < Size ? I : I - Size;
}

/// Relaxes one cell's populations towards their equilibrium.
__host__ __device__ void collide(double (&Cell)[Directions]) {
  double Density = 0, SpeedX = 0, SpeedY = 0;
  for (int D = 0; D < Directions; ++D) {
    Density += Cell[D];
    SpeedX += stepX(D) * Cell[D];
    SpeedY += stepY(D) * Cell[D];
  }
  SpeedX /= Density;
  SpeedY /= Density;
  double Base = 1 - 1.5 * (SpeedX * SpeedX + SpeedY * SpeedY);
  for (int D = 0; D < Directions; ++D) {
    double Along = stepX(D) * SpeedX + stepY(D) * SpeedY;
    double Balance = weight(D) * Density * (Base + Along * (3 + 4.5 * Along));
    Cell[D] += Relaxation * (Balance - Cell[D]);
  }
}

/// Each cell pulls what streams into it, and then collides.
__global__ void lbmStep(const double *In, double *Out, const uint8_t *Solid,
                        int Width, int Height) {
  int X = blockIdx.x * blockDim.x + threadIdx.x;
  int Y = blockIdx.y * blockDim.y + threadIdx.y;
  if (X >= Width || Y >= Height)
    return;
  int Cells = Width * Height, Here = Y * Width + X;
  double Cell[Directions];
  for (int D = 0; D < Directions; ++D)
    Cell[D] = In[D * Cells + wrap(Y - stepY(D), Height) * Width +
                 wrap(X - stepX(D), Width)];
  if (Solid[Here]) {
    for (int D = 0; D < Directions; ++D)
      Out[D * Cells + Here] = Cell[Directions - 1 - D];
    return;
  }
  collide(Cell);
  for (int D = 0; D < Directions; ++D)
    Out[D * Cells + Here] = Cell[D];
}

/// One step, as a push to the neighbours and then a collision in place.
static void advance(const std::vector<double> &Now, std::vector<double> &Next,
                    const std::vector<uint8_t> &Solid, int Width, int Height) {
  const int Cells = Width * Height;
  for (int D = 0, I = 0; D < Directions; ++D)
    for (int Y = 0; Y < Height; ++Y)
      for (int X = 0; X < Width; ++X, ++I)
        Next[D * Cells + wrap(Y + stepY(D), Height) * Width +
             wrap(X + stepX(D), Width)] = Now[I];
  for (int I = 0; I < Cells; ++I) {
    double Cell[Directions];
    for (int D = 0; D < Directions; ++D)
      Cell[Solid[I] ? Directions - 1 - D : D] = Next[D * Cells + I];
    if (!Solid[I])
      collide(Cell);
    for (int D = 0; D < Directions; ++D)
      Next[D * Cells + I] = Cell[D];
  }
}

int main(int Argc, char **Argv) {
  Benchmark B("lbm", Argc, Argv);
  const int Width = B.size(1024, 32), Height = B.size(1000, 36), Steps = 4;
  const int Cells = Width * Height;
  const dim3 Block(32, 4), Grid = blocksFor(Width, Height, Block);

  auto Noise = B.floats(0.9f, 1.1f);
  auto Lot = B.integers(0, 50);
  std::vector<double> Want(Directions * Cells);
  std::vector<uint8_t> HostSolid(Cells);
  // A rough flow to the east, with one cell in fifty solid.
  for (int D = 0; D < Directions; ++D)
    for (int I = D * Cells; I < (D + 1) * Cells; ++I)
      Want[I] = weight(D) * (1 + 0.15 * stepX(D)) * Noise(I);
  for (int I = 0; I < Cells; ++I)
    HostSolid[I] = Lot(I) == 0;
  auto Initial =
      B.generate<double>(Want.size(), [&](size_t I) { return Want[I]; });
  auto Solid =
      B.generate<uint8_t>(Cells, [&](size_t I) { return HostSolid[I]; });
  const DeviceArray<double> Buffers[] = {B.zeros<double>(Want.size()),
                                         B.zeros<double>(Want.size())};

  auto Pass = [&] {
    const double *In = Initial;
    for (int Step = 0; Step < Steps; ++Step) {
      double *Out = Buffers[Step % 2];
      B.launch("lbmStep", [&] {
        lbmStep<<<Grid, Block>>>(In, Out, Solid, Width, Height);
      });
      In = Out;
    }
  };
  return B.run(Pass, [&](Verifier &V) {
    std::vector<double> Next(Want.size());
    for (int Step = 0; Step < Steps; ++Step, Want.swap(Next))
      advance(Want, Next, HostSolid, Width, Height);
    V.expectAll("populations", Buffers[(Steps - 1) % 2], 1e-13,
                [&](size_t I) { return Want[I]; });
  });
}
