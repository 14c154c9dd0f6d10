// Needleman-Wunsch global alignment of many pairs of protein sequences. A block
// fills one tile of a pair's score matrix, and a launch fills one anti-diagonal
// of tiles.
#include "../Harness.h"

using namespace bench;

constexpr int Side = 32;
constexpr int Letters = 20;
constexpr int Gap = 4;

/// Row and column -1 align a prefix with nothing, and are not stored.
__device__ int scoreAt(const int *Scores, int Length, int Row, int Column) {
  if (Row < 0 || Column < 0)
    return -Gap * (Row + Column + 2);
  return Scores[Row * Length + Column];
}

/// Length is a multiple of Side. Each thread takes one column of the tile.
__global__ void nwTiles(const uint8_t *Firsts, const uint8_t *Seconds,
                        const int *Similarity, int *Scores, int Length,
                        int Diagonal) {
  __shared__ int Tile[Side + 1][Side + 2];
  __shared__ int RowLetters[Side];
  int Pair = blockIdx.y, T = threadIdx.x;
  int TileRow = max(0, Diagonal - (Length / Side - 1)) + blockIdx.x;
  int Top = TileRow * Side, Left = (Diagonal - TileRow) * Side;
  Scores += Pair * Length * Length;

  RowLetters[T] = Firsts[Pair * Length + Top + T];
  int Letter = Seconds[Pair * Length + Left + T];
  Tile[0][T + 1] = scoreAt(Scores, Length, Top - 1, Left + T);
  Tile[T + 1][0] = scoreAt(Scores, Length, Top + T, Left - 1);
  if (T == 0)
    Tile[0][0] = scoreAt(Scores, Length, Top - 1, Left - 1);
  __syncthreads();

  for (int Step = 0; Step < 2 * Side - 1; ++Step) {
    int Row = Step - T;
    if (Row >= 0 && Row < Side) {
      int Match = Tile[Row][T] + Similarity[RowLetters[Row] * Letters + Letter];
      int Skip = max(Tile[Row][T + 1], Tile[Row + 1][T]) - Gap;
      Tile[Row + 1][T + 1] = max(Match, Skip);
    }
    __syncthreads();
  }
  for (int Row = 0; Row < Side; ++Row)
    Scores[(Top + Row) * Length + Left + T] = Tile[Row + 1][T + 1];
}

/// The score matrix, with its borders, of the sequences that start at Start.
static std::vector<int> align(RandomIntegers First, RandomIntegers Second,
                              const std::vector<int> &Similarity, int Start,
                              int Length) {
  const int Pitch = Length + 1;
  std::vector<int> Scores(Pitch * Pitch), Across(Length);
  auto Most = [](int A, int B) { return A > B ? A : B; };
  for (int I = 0; I < Length; ++I) {
    Scores[I + 1] = Scores[(I + 1) * Pitch] = -Gap * (I + 1);
    Across[I] = Second(Start + I);
  }
  for (int Row = 0; Row < Length; ++Row) {
    const int *Bonus = &Similarity[First(Start + Row) * Letters];
    int *Above = &Scores[Row * Pitch], *Here = Above + Pitch;
    for (int X = 0; X < Length; ++X)
      Here[X + 1] =
          Most(Above[X] + Bonus[Across[X]], Most(Above[X + 1], Here[X]) - Gap);
  }
  return Scores;
}

int main(int Argc, char **Argv) {
  Benchmark B("nw", Argc, Argv);
  const int Pairs = B.size(256, 4), Length = B.size(512, 128);
  const int Tiles = Length / Side, Cells = Length * Length;

  auto First = B.integers(0, Letters);
  auto Second = B.integers(0, Letters);
  auto Bonus = B.integers(-4, 3);
  std::vector<int> Table(Letters * Letters);
  for (int I = 0; I < Letters; ++I)
    for (int J = 0; J <= I; ++J)
      Table[I * Letters + J] = Table[J * Letters + I] =
          Bonus(I * Letters + J) + (I == J ? 8 : 0);
  auto Firsts = B.generate<uint8_t>(Pairs * Length, First);
  auto Seconds = B.generate<uint8_t>(Pairs * Length, Second);
  auto Similarity =
      B.generate<int>(Table.size(), [&](size_t I) { return Table[I]; });
  auto Scores = B.zeros<int>(Pairs * Cells);

  auto Pass = [&] {
    for (int Diagonal = 0; Diagonal < 2 * Tiles - 1; ++Diagonal) {
      const dim3 Grid(Tiles - std::abs(Diagonal - (Tiles - 1)), Pairs);
      B.launch("nwTiles", [&] {
        nwTiles<<<Grid, Side>>>(Firsts, Seconds, Similarity, Scores, Length,
                                Diagonal);
      });
    }
  };
  return B.run(Pass, [&](Verifier &V) {
    std::vector<int> Want;
    int Pair = -1;
    V.expect("scores", Scores, 0, [&](int I) {
      if (I / Cells != Pair) {
        Pair = I / Cells;
        Want = align(First, Second, Table, Pair * Length, Length);
      }
      return Want[(I % Cells / Length + 1) * (Length + 1) + I % Length + 1];
    });
  });
}
