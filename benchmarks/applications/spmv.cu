// y = A x for a banded sparse matrix in compressed rows, with a thread for each
// row and then with a warp for each row.
#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 256;
constexpr int Lanes = 32;

__global__ void spmvScalar(const int *Starts, const int *Columns,
                           const float *Values, const float *X, float *Y,
                           int Rows) {
  int Row = blockIdx.x * blockDim.x + threadIdx.x;
  if (Row >= Rows)
    return;
  float Sum = 0;
  for (int I = Starts[Row], End = Starts[Row + 1]; I < End; ++I)
    Sum += Values[I] * X[Columns[I]];
  Y[Row] = Sum;
}

__global__ void spmvVector(const int *Starts, const int *Columns,
                           const float *Values, const float *X, float *Y,
                           int Rows) {
  int Row = (blockIdx.x * blockDim.x + threadIdx.x) / Lanes;
  int Lane = threadIdx.x % Lanes;
  if (Row >= Rows)
    return;
  float Sum = 0;
  for (int I = Starts[Row] + Lane, End = Starts[Row + 1]; I < End; I += Lanes)
    Sum += Values[I] * X[Columns[I]];
  for (int Offset = Lanes / 2; Offset > 0; Offset /= 2)
    Sum += __shfl_down_sync(0xffffffff, Sum, Offset);
  if (Lane == 0)
    Y[Row] = Sum;
}

int main(int Argc, char **Argv) {
  Benchmark B("spmv", Argc, Argv);
  const int Rows = B.size(1 << 19, 512);

  auto Length = B.integers(8, 65);
  auto Skip = B.integers(1, 8);
  auto Value = B.floats(-1, 1);
  auto Weight = B.floats(-1, 1);
  std::vector<int> HostStarts(Rows + 1);
  for (int Row = 0; Row < Rows; ++Row)
    HostStarts[Row + 1] = HostStarts[Row] + Length(Row);
  // The band wraps around at the last column.
  std::vector<int> HostColumns(HostStarts.back());
  for (int Row = 0; Row < Rows; ++Row)
    for (int I = HostStarts[Row], Column = Row; I < HostStarts[Row + 1]; ++I) {
      HostColumns[I] = Column < Rows ? Column : Column - Rows;
      Column += Skip(I);
    }
  auto Starts =
      B.generate<int>(Rows + 1, [&](size_t I) { return HostStarts[I]; });
  auto Columns = B.generate<int>(HostColumns.size(),
                                 [&](size_t I) { return HostColumns[I]; });
  auto Values = B.generate<float>(HostColumns.size(), Value);
  auto X = B.generate<float>(Rows, Weight);
  auto ByThreads = B.zeros<float>(Rows);
  auto ByWarps = B.zeros<float>(Rows);

  auto Pass = [&] {
    B.launch("spmvScalar", [&] {
      spmvScalar<<<blocksFor(Rows, BlockSize), BlockSize>>>(
          Starts, Columns, Values, X, ByThreads, Rows);
    });
    B.launch("spmvVector", [&] {
      spmvVector<<<blocksFor(Rows, BlockSize / Lanes), BlockSize>>>(
          Starts, Columns, Values, X, ByWarps, Rows);
    });
  };
  auto Product = [&](size_t Row) {
    double Sum = 0;
    for (int I = HostStarts[Row]; I < HostStarts[Row + 1]; ++I)
      Sum += double{Value(I)} * Weight(HostColumns[I]);
    return Sum;
  };
  return B.run(Pass, [&](Verifier &V) {
    V.expect("scalar", ByThreads, 2e-5, Product);
    V.expect("vector", ByWarps, 2e-5, Product);
  });
}
