// Five-point Jacobi smoothing with clamped edges, reading the grid through a
// texture, from global memory, and from tiles in shared memory.
#include "../Harness.h"

using namespace bench;

constexpr int TileWidth = 32, TileHeight = 8;
constexpr int Sweeps = 4;

static __device__ float relax(float Centre, float West, float East, float North,
                              float South) {
  return 0.2f * (Centre + West + East + North + South);
}

__global__ void jacobiTexture(cudaTextureObject_t In, float *Out, int Width,
                              int Height) {
  int X = blockIdx.x * blockDim.x + threadIdx.x;
  int Y = blockIdx.y * blockDim.y + threadIdx.y;
  if (X >= Width || Y >= Height)
    return;
  float U = X + 0.5f, V = Y + 0.5f;
  Out[Y * Width + X] =
      relax(tex2D<float>(In, U, V), tex2D<float>(In, U - 1, V),
            tex2D<float>(In, U + 1, V), tex2D<float>(In, U, V - 1),
            tex2D<float>(In, U, V + 1));
}

__global__ void jacobiGlobal(const float *In, float *Out, int Width,
                             int Height) {
  int X = blockIdx.x * blockDim.x + threadIdx.x;
  int Y = blockIdx.y * blockDim.y + threadIdx.y;
  if (X >= Width || Y >= Height)
    return;
  int Row = Y * Width;
  Out[Row + X] = relax(
      In[Row + X], In[Row + max(X - 1, 0)], In[Row + min(X + 1, Width - 1)],
      In[max(Y - 1, 0) * Width + X], In[min(Y + 1, Height - 1) * Width + X]);
}

/// The grid must be a whole number of tiles.
__global__ void jacobiShared(const float *In, float *Out, int Width,
                             int Height) {
  __shared__ float Tile[TileHeight + 2][TileWidth + 2];
  int X = blockIdx.x * TileWidth + threadIdx.x, Column = threadIdx.x + 1;
  int Y = blockIdx.y * TileHeight + threadIdx.y, Row = threadIdx.y + 1;

  Tile[Row][Column] = In[Y * Width + X];
  if (Column == 1)
    Tile[Row][0] = In[Y * Width + max(X - 1, 0)];
  if (Column == TileWidth)
    Tile[Row][TileWidth + 1] = In[Y * Width + min(X + 1, Width - 1)];
  if (Row == 1)
    Tile[0][Column] = In[max(Y - 1, 0) * Width + X];
  if (Row == TileHeight)
    Tile[TileHeight + 1][Column] = In[min(Y + 1, Height - 1) * Width + X];
  __syncthreads();

  Out[Y * Width + X] =
      relax(Tile[Row][Column], Tile[Row][Column - 1], Tile[Row][Column + 1],
            Tile[Row - 1][Column], Tile[Row + 1][Column]);
}

namespace {

struct Reference {
  RandomFloats Initial;
  int Width, Height;

  /// Recursion prices a sample by the cell, not by the whole grid.
  double at(int X, int Y, int Sweep) const {
    X = X < 0 ? 0 : X < Width ? X : Width - 1;
    Y = Y < 0 ? 0 : Y < Height ? Y : Height - 1;
    if (Sweep-- == 0)
      return Initial(Y * Width + X);
    return (at(X, Y, Sweep) + at(X - 1, Y, Sweep) + at(X + 1, Y, Sweep) +
            at(X, Y - 1, Sweep) + at(X, Y + 1, Sweep)) /
           5;
  }

  double operator()(size_t I) const { return at(I % Width, I / Width, Sweeps); }
};

} // namespace

/// Sweeps from First, then to and fro between Spare and Result. Sweep(In, Out)
/// reads Spare as ViaSpare and Result as ViaResult.
template <class Source, class Function>
static void iterate(Source First, Source ViaSpare, Source ViaResult,
                    float *Spare, float *Result, Function Sweep) {
  static_assert(Sweeps % 2 == 0, "the last sweep must write Result");
  for (int Done = 0; Done < Sweeps; Done += 2) {
    Sweep(Done ? ViaResult : First, Spare);
    Sweep(ViaSpare, Result);
  }
}

int main(int Argc, char **Argv) {
  Benchmark B("jacobi", Argc, Argv);
  const int Width = B.size(4096, 128), Height = B.size(4096, 64);
  const dim3 Block(TileWidth, TileHeight);
  const dim3 Grid = blocksFor(Width, Height, Block);

  Reference Want{B.floats(0, 1), Width, Height};
  auto Initial = B.generate<float>(Width * Height, Want.Initial);
  auto Spare = B.zeros<float>(Initial.Size);
  auto ByTexture = B.zeros<float>(Initial.Size);
  auto ByGlobal = B.zeros<float>(Initial.Size);
  auto ByShared = B.zeros<float>(Initial.Size);
  Texture InitialTexture(Initial, Width, cudaFilterModePoint);
  Texture SpareTexture(Spare, Width, cudaFilterModePoint);
  Texture ResultTexture(ByTexture, Width, cudaFilterModePoint);

  auto SweepTexture = [&](cudaTextureObject_t In, float *Out) {
    B.launch("jacobiTexture",
             [&] { jacobiTexture<<<Grid, Block>>>(In, Out, Width, Height); });
  };
  auto SweepGlobal = [&](const float *In, float *Out) {
    B.launch("jacobiGlobal",
             [&] { jacobiGlobal<<<Grid, Block>>>(In, Out, Width, Height); });
  };
  auto SweepShared = [&](const float *In, float *Out) {
    B.launch("jacobiShared",
             [&] { jacobiShared<<<Grid, Block>>>(In, Out, Width, Height); });
  };
  auto Pass = [&] {
    iterate<cudaTextureObject_t>(InitialTexture, SpareTexture, ResultTexture,
                                 Spare, ByTexture, SweepTexture);
    iterate(Initial, Spare, ByGlobal, Spare, ByGlobal, SweepGlobal);
    iterate(Initial, Spare, ByShared, Spare, ByShared, SweepShared);
  };
  return B.run(Pass, [&](Verifier &V) {
    V.expect("texture", ByTexture, 1e-5, Want);
    V.expect("global", ByGlobal, 1e-5, Want);
    V.expect("shared", ByShared, 1e-5, Want);
  });
}
