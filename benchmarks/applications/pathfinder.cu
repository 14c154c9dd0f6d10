// The cheapest path down a grid of costs to each cell of its last row, where a
// step goes straight or diagonally. A block loads a halo of columns, so that it
// can advance many rows in one launch.
#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 256;
constexpr int RowsPerLaunch = 20;

/// Advances the totals In through the first Rows rows of Costs.
__global__ void pathfinderRows(const int *Costs, const int *In, int *Out,
                               int Columns, int Rows) {
  __shared__ int Totals[BlockSize];
  int Slot = threadIdx.x;
  int Column = blockIdx.x * (BlockSize - 2 * Rows) - Rows + Slot;
  bool InGrid = Column >= 0 && Column < Columns;
  int Left = Slot - (Column > 0), Right = Slot + (Column < Columns - 1);
  // Each row leaves one more slot at either end of the block out of date.
  int Margin = min(Slot, BlockSize - 1 - Slot);

  int Total = InGrid ? In[Column] : 0;
  for (int Row = 0; Row < Rows; ++Row) {
    Totals[Slot] = Total;
    __syncthreads();
    if (InGrid && Margin > Row)
      Total = min(Total, min(Totals[Left], Totals[Right])) +
              Costs[Row * Columns + Column];
    __syncthreads();
  }
  if (InGrid && Margin >= Rows)
    Out[Column] = Total;
}

static std::vector<int> cheapestPaths(RandomIntegers Cost, int Columns,
                                      int Rows) {
  std::vector<int> Above(Columns), Totals(Columns);
  auto Least = [](int A, int B) { return A < B ? A : B; };
  for (int Row = 0; Row < Rows; ++Row, Above.swap(Totals))
    for (int X = 0; X < Columns; ++X)
      Totals[X] = Cost(Row * Columns + X) +
                  Least(Above[X], Least(Above[X > 0 ? X - 1 : X],
                                        Above[X < Columns - 1 ? X + 1 : X]));
  return Above;
}

int main(int Argc, char **Argv) {
  Benchmark B("pathfinder", Argc, Argv);
  const int Columns = B.size(1 << 20, 864), Launches = 3;
  const int Rows = 1 + Launches * RowsPerLaunch;
  const unsigned Grid = blocksFor(Columns, BlockSize - 2 * RowsPerLaunch);

  auto Cost = B.integers(0, 10);
  auto Costs = B.generate<int>(Rows * Columns, Cost);
  const DeviceArray<int> Totals[] = {B.zeros<int>(Columns),
                                     B.zeros<int>(Columns)};

  auto Pass = [&] {
    for (int Launch = 0; Launch < Launches; ++Launch) {
      // The first row's costs are its totals.
      const int *In = Launch ? Totals[(Launch - 1) % 2] : Costs;
      const int *Below = Costs.Data + (1 + Launch * RowsPerLaunch) * Columns;
      B.launch("pathfinderRows", [&] {
        pathfinderRows<<<Grid, BlockSize>>>(Below, In, Totals[Launch % 2],
                                            Columns, RowsPerLaunch);
      });
    }
  };
  return B.run(Pass, [&](Verifier &V) {
    std::vector<int> Want = cheapestPaths(Cost, Columns, Rows);
    V.expectAll("totals", Totals[(Launches - 1) % 2], 0,
                [&](size_t I) { return Want[I]; });
  });
}
