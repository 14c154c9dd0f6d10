// The first steps of a blocked LU decomposition in place, without pivoting.
// A step factors one diagonal tile, solves for the tiles beside and below it,
// and updates the rest. Each kernel's Corner points at that diagonal tile.
#include "../Harness.h"

using namespace bench;

constexpr int Side = 16;

/// One block, with a thread for each row.
__global__ void ludDiagonal(float *Corner, int N) {
  __shared__ float Tile[Side][Side + 1];
  int T = threadIdx.x;
  for (int Row = 0; Row < Side; ++Row)
    Tile[Row][T] = Corner[Row * N + T];
  __syncthreads();
  for (int Pivot = 0; Pivot < Side - 1; ++Pivot) {
    if (T > Pivot) {
      float Factor = Tile[T][Pivot] / Tile[Pivot][Pivot];
      Tile[T][Pivot] = Factor;
      for (int Column = Pivot + 1; Column < Side; ++Column)
        Tile[T][Column] -= Factor * Tile[Pivot][Column];
    }
    __syncthreads();
  }
  for (int Row = 0; Row < Side; ++Row)
    Corner[Row * N + T] = Tile[Row][T];
}

/// Half of a block takes the columns of a tile of U, and half takes the rows
/// of a tile of L.
__global__ void ludPerimeter(float *Corner, int N) {
  __shared__ float Diagonal[Side][Side], Tiles[2][Side][Side + 1];
  int T = threadIdx.x, Lower = threadIdx.y;
  float *Origin = Corner + (blockIdx.x + 1) * Side * (Lower ? N : 1);
  auto &Tile = Tiles[Lower];
  for (int Row = Lower; Row < Side; Row += 2)
    Diagonal[Row][T] = Corner[Row * N + T];
  for (int Row = 0; Row < Side; ++Row)
    Tile[Row][T] = Origin[Row * N + T];
  __syncthreads();

  if (Lower) {
    for (int Column = 0; Column < Side; ++Column) {
      float Rest = Tile[T][Column];
      for (int K = 0; K < Column; ++K)
        Rest -= Tile[T][K] * Diagonal[K][Column];
      Tile[T][Column] = Rest / Diagonal[Column][Column];
    }
  } else {
    for (int Row = 1; Row < Side; ++Row) {
      float Rest = Tile[Row][T];
      for (int K = 0; K < Row; ++K)
        Rest -= Diagonal[Row][K] * Tile[K][T];
      Tile[Row][T] = Rest;
    }
  }
  __syncthreads();
  for (int Row = 0; Row < Side; ++Row)
    Origin[Row * N + T] = Tile[Row][T];
}

__global__ void ludInterior(float *Corner, int N) {
  __shared__ float Lower[Side][Side], Upper[Side][Side];
  int X = threadIdx.x, Y = threadIdx.y;
  int Column = (blockIdx.x + 1) * Side + X, Row = (blockIdx.y + 1) * Side + Y;
  Lower[Y][X] = Corner[Row * N + X];
  Upper[Y][X] = Corner[Y * N + Column];
  __syncthreads();
  float Sum = 0;
  for (int K = 0; K < Side; ++K)
    Sum += Lower[Y][K] * Upper[K][X];
  Corner[Row * N + Column] -= Sum;
}

/// Doolittle's method, as far as the first Pivots columns of L and rows of U.
class Factors {
public:
  Factors(RandomFloats Random, int N, int Pivots)
      : Random(Random), N(N), Pivots(Pivots), Lower(N * Pivots),
        Upper(N * Pivots) {}

  /// A heavy diagonal makes pivoting unnecessary.
  float input(int Row, int Column) const {
    return Random(Row * N + Column) + (Row == Column ? 2 * sqrtf(N) : 0);
  }

  void compute() {
    for (int K = 0; K < Pivots; ++K) {
      for (int I = K; I < N; ++I)
        Upper[I * Pivots + K] = output(K, I);
      for (int I = K + 1; I < N; ++I)
        Lower[I * Pivots + K] = output(I, K);
    }
  }

  double output(int Row, int Column) const {
    int Depth = min(Pivots, min(Row, Column));
    double Rest = input(Row, Column);
    for (int K = 0; K < Depth; ++K)
      Rest -= Lower[Row * Pivots + K] * Upper[Column * Pivots + K];
    bool InLower = Column < Row && Column < Pivots;
    return InLower ? Rest / Upper[Column * Pivots + Column] : Rest;
  }

private:
  RandomFloats Random;
  int N, Pivots;
  /// L by rows, and U by columns.
  std::vector<double> Lower, Upper;
};

int main(int Argc, char **Argv) {
  Benchmark B("lud", Argc, Argv);
  const int N = B.size(4096, 144), Steps = B.size(12, 4);

  Factors Want(B.floats(-1, 1), N, Steps * Side);
  auto Initial =
      B.generate<float>(N * N, [&](int I) { return Want.input(I / N, I % N); });
  auto Matrix = B.zeros<float>(N * N);

  auto Pass = [&] {
    Matrix.copyFrom(Initial);
    for (int Step = 0; Step < Steps; ++Step) {
      float *Corner = Matrix.Data + Step * Side * (N + 1);
      const int Rest = N / Side - Step - 1;
      B.launch("ludDiagonal", [&] { ludDiagonal<<<1, Side>>>(Corner, N); });
      B.launch("ludPerimeter",
               [&] { ludPerimeter<<<Rest, dim3(Side, 2)>>>(Corner, N); });
      B.launch("ludInterior", [&] {
        ludInterior<<<dim3(Rest, Rest), dim3(Side, Side)>>>(Corner, N);
      });
    }
  };
  return B.run(Pass, [&](Verifier &V) {
    Want.compute();
    V.expect("factors", Matrix, 1e-5,
             [&](int I) { return Want.output(I / N, I % N); });
  });
}
