// The temperature of a chip, from the power that each cell dissipates, by
// explicit time steps. A block loads a halo around its cells, so that it can
// take several steps in shared memory before it must hear from its neighbours.
#include "../Harness.h"

using namespace bench;

constexpr int Side = 16;
constexpr int StepsPerLaunch = 2;

/// Conductances, and the time step over a cell's heat capacity.
struct Chip {
  float Across, Down, ToAir, Ambient, StepOverCapacity;

  __host__ __device__ float step(float Here, float Power, float West,
                                 float East, float North, float South) const {
    float Flow = Power + (West + East - 2 * Here) * Across +
                 (North + South - 2 * Here) * Down + (Ambient - Here) * ToAir;
    return Here + StepOverCapacity * Flow;
  }
};

__global__ void hotspotSteps(const float *Powers, const float *In, float *Out,
                             int Size, int Steps, Chip Model) {
  __shared__ float Tile[Side][Side];
  int Column = threadIdx.x, Row = threadIdx.y;
  int X = blockIdx.x * (Side - 2 * Steps) - Steps + Column;
  int Y = blockIdx.y * (Side - 2 * Steps) - Steps + Row;
  bool OnChip = X >= 0 && X < Size && Y >= 0 && Y < Size;
  float Here = OnChip ? In[Y * Size + X] : 0;
  float Power = OnChip ? Powers[Y * Size + X] : 0;

  // No heat crosses the chip's edge, so a cell there is its own neighbour.
  int West = Column - (X > 0), East = Column + (X < Size - 1);
  int North = Row - (Y > 0), South = Row + (Y < Size - 1);
  // Each step leaves one more ring of the tile out of date.
  int Ring = min(min(Column, Row), Side - 1 - max(Column, Row));

  for (int Step = 1; Step <= Steps; ++Step) {
    Tile[Row][Column] = Here;
    __syncthreads();
    if (OnChip && Ring >= Step)
      Here = Model.step(Here, Power, Tile[Row][West], Tile[Row][East],
                        Tile[North][Column], Tile[South][Column]);
    __syncthreads();
  }
  if (OnChip && Ring >= Steps)
    Out[Y * Size + X] = Here;
}

static std::vector<float> simulate(const Chip &Model, RandomFloats Power,
                                   RandomFloats Start, int Size, int Steps) {
  std::vector<float> Now(Size * Size), Next(Now.size()), Powers(Now.size());
  for (size_t I = 0; I < Now.size(); ++I) {
    Now[I] = Start(I);
    Powers[I] = Power(I);
  }
  for (int Step = 0; Step < Steps; ++Step, Now.swap(Next))
    for (int Y = 0, I = 0; Y < Size; ++Y)
      for (int X = 0; X < Size; ++X, ++I)
        Next[I] =
            Model.step(Now[I], Powers[I], Now[X > 0 ? I - 1 : I],
                       Now[X < Size - 1 ? I + 1 : I], Now[Y > 0 ? I - Size : I],
                       Now[Y < Size - 1 ? I + Size : I]);
  return Now;
}

int main(int Argc, char **Argv) {
  Benchmark B("hotspot", Argc, Argv);
  const int Size = B.size(2560, 96), Launches = 6;
  const int Inner = Side - 2 * StepsPerLaunch;
  const dim3 Block(Side, Side),
      Grid = blocksFor(Size, Size, dim3(Inner, Inner));
  const Chip Model = {0.1f, 0.12f, 0.002f, 300, 0.5f};

  auto Power = B.floats(0, 0.5f);
  auto Start = B.floats(320, 345);
  auto Powers = B.generate<float>(Size * Size, Power);
  auto Initial = B.generate<float>(Size * Size, Start);
  const DeviceArray<float> Buffers[] = {B.zeros<float>(Size * Size),
                                        B.zeros<float>(Size * Size)};

  auto Pass = [&] {
    const float *In = Initial;
    for (int Launch = 0; Launch < Launches; ++Launch) {
      float *Out = Buffers[Launch % 2];
      B.launch("hotspotSteps", [&] {
        hotspotSteps<<<Grid, Block>>>(Powers, In, Out, Size, StepsPerLaunch,
                                      Model);
      });
      In = Out;
    }
  };
  return B.run(Pass, [&](Verifier &V) {
    std::vector<float> Want =
        simulate(Model, Power, Start, Size, Launches * StepsPerLaunch);
    V.expectAll("temperatures", Buffers[(Launches - 1) % 2], 1e-5,
                [&](size_t I) { return Want[I]; });
  });
}
