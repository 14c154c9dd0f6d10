// y = A^T (A x), for a row-major matrix. Several threads share each sum: one
// thread for a whole row or column would leave most of a large GPU idle.
#include "../Harness.h"

using namespace bench;

constexpr int Lanes = 32, Warps = 8;

/// Ax = A x. Each warp takes one row.
__global__ void ataxRows(const float *A, const float *X, float *Ax, int Rows,
                         int Columns) {
  int Row = blockIdx.x * Warps + threadIdx.y;
  if (Row >= Rows)
    return;
  float Sum = 0;
  for (int Column = threadIdx.x; Column < Columns; Column += Lanes)
    Sum += A[Row * Columns + Column] * X[Column];
  for (int Offset = Lanes / 2; Offset > 0; Offset /= 2)
    Sum += __shfl_down_sync(0xffffffff, Sum, Offset);
  if (threadIdx.x == 0)
    Ax[Row] = Sum;
}

/// Y = A^T Ax. Each block takes Lanes columns, and its warps share the rows.
__global__ void ataxColumns(const float *A, const float *Ax, float *Y, int Rows,
                            int Columns) {
  __shared__ float Partials[Warps][Lanes];
  int Column = blockIdx.x * Lanes + threadIdx.x;
  float Sum = 0;
  if (Column < Columns)
    for (int Row = threadIdx.y; Row < Rows; Row += Warps)
      Sum += A[Row * Columns + Column] * Ax[Row];
  Partials[threadIdx.y][threadIdx.x] = Sum;
  __syncthreads();
  if (threadIdx.y != 0 || Column >= Columns)
    return;
  for (int Warp = 1; Warp < Warps; ++Warp)
    Sum += Partials[Warp][threadIdx.x];
  Y[Column] = Sum;
}

int main(int Argc, char **Argv) {
  Benchmark B("atax", Argc, Argv);
  const int Rows = B.size(4096, 120), Columns = B.size(16384, 512);
  const dim3 Block(Lanes, Warps);

  auto Entry = B.floats(0, 1);
  auto Weight = B.floats(0, 1);
  auto A = B.generate<float>(Rows * Columns, Entry);
  auto X = B.generate<float>(Columns, Weight);
  auto Ax = B.zeros<float>(Rows);
  auto Y = B.zeros<float>(Columns);

  auto Pass = [&] {
    B.launch("ataxRows", [&] {
      ataxRows<<<blocksFor(Rows, Warps), Block>>>(A, X, Ax, Rows, Columns);
    });
    B.launch("ataxColumns", [&] {
      ataxColumns<<<blocksFor(Columns, Lanes), Block>>>(A, Ax, Y, Rows,
                                                        Columns);
    });
  };
  return B.run(Pass, [&](Verifier &V) {
    std::vector<double> RowSums(Rows);
    for (int Column = 0; Column < Columns; ++Column) {
      double Factor = Weight(Column);
      for (int Row = 0; Row < Rows; ++Row)
        RowSums[Row] += Entry(Row * Columns + Column) * Factor;
    }
    V.expectAll("Ax", Ax, 1e-4, [&](size_t Row) { return RowSums[Row]; });
    V.expect("y", Y, 1e-4, [&](size_t Column) {
      double Sum = 0;
      for (int Row = 0; Row < Rows; ++Row)
        Sum += Entry(Row * Columns + Column) * RowSums[Row];
      return Sum;
    });
  });
}
