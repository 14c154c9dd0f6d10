// One time step of all-pairs gravity, with bodies staged in shared memory.
// A body is a float4: its position, then its mass.
#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 128;
constexpr float TimeStep = 0.01f;
/// Added to each squared distance. It also lets a body meet itself harmlessly.
constexpr float Softening = 0.01f;

__global__ void nbodyStep(const float4 *Bodies, float4 *Moved,
                          float4 *Velocities, int N) {
  __shared__ float4 Tile[BlockSize];
  int T = blockIdx.x * blockDim.x + threadIdx.x;
  // Threads past the end stay for the barriers.
  float4 Self = Bodies[min(T, N - 1)];
  float3 Pull = {0, 0, 0};

  for (int First = 0; First < N; First += BlockSize) {
    int Count = min(BlockSize, N - First);
    if (threadIdx.x < Count)
      Tile[threadIdx.x] = Bodies[First + threadIdx.x];
    __syncthreads();
    for (int I = 0; I < Count; ++I) {
      float4 Other = Tile[I];
      float X = Other.x - Self.x, Y = Other.y - Self.y, Z = Other.z - Self.z;
      float Inverse = rsqrtf(Softening + X * X + Y * Y + Z * Z);
      float Strength = Other.w * Inverse * Inverse * Inverse;
      Pull.x += X * Strength;
      Pull.y += Y * Strength;
      Pull.z += Z * Strength;
    }
    __syncthreads();
  }
  if (T >= N)
    return;

  float4 Velocity = Velocities[T];
  Velocity.x += Pull.x * TimeStep;
  Velocity.y += Pull.y * TimeStep;
  Velocity.z += Pull.z * TimeStep;
  Velocities[T] = Velocity;
  Moved[T] = {Self.x + Velocity.x * TimeStep, Self.y + Velocity.y * TimeStep,
              Self.z + Velocity.z * TimeStep, Self.w};
}

/// The acceleration along one axis of the body that starts at Bodies[Self].
static double pull(const std::vector<float> &Bodies, size_t Self, size_t Axis) {
  double Sum = 0;
  for (size_t Other = 0; Other < Bodies.size(); Other += 4) {
    double Offset[3], Square = Softening;
    for (int I = 0; I < 3; ++I) {
      Offset[I] = double{Bodies[Other + I]} - Bodies[Self + I];
      Square += Offset[I] * Offset[I];
    }
    Sum += Bodies[Other + 3] * Offset[Axis] / (Square * std::sqrt(Square));
  }
  return Sum;
}

static float4 *asVectors(float *Data) {
  return reinterpret_cast<float4 *>(Data);
}

int main(int Argc, char **Argv) {
  Benchmark B("nbody", Argc, Argv);
  const int N = B.size(1 << 16, 96);

  auto Place = B.floats(-1, 1);
  auto Mass = B.floats(0.5f / N, 1.5f / N);
  auto Speed = B.floats(-0.1f, 0.1f);
  std::vector<float> Host(4 * N);
  for (size_t I = 0; I < Host.size(); ++I)
    Host[I] = I % 4 == 3 ? Mass(I) : Place(I);
  auto Bodies = B.generate<float>(4 * N, [&](size_t I) { return Host[I]; });
  auto Initial = B.generate<float>(
      4 * N, [&](size_t I) { return I % 4 == 3 ? 0 : Speed(I); });
  auto Moved = B.zeros<float>(4 * N);
  auto Velocities = B.zeros<float>(4 * N);

  auto Pass = [&] {
    Velocities.copyFrom(Initial);
    B.launch("nbodyStep", [&] {
      nbodyStep<<<blocksFor(N, BlockSize), BlockSize>>>(
          asVectors(Bodies), asVectors(Moved), asVectors(Velocities), N);
    });
  };
  auto Velocity = [&](size_t I) {
    return I % 4 == 3 ? 0 : Speed(I) + pull(Host, I - I % 4, I % 4) * TimeStep;
  };
  auto Position = [&](size_t I) { return Host[I] + Velocity(I) * TimeStep; };
  return B.run(Pass, [&](Verifier &V) {
    // Each sample visits every body.
    const size_t Samples = 256;
    V.expect("positions", Moved, 1e-6, Position, Samples);
    V.expect("velocities", Velocities, 1e-5, Velocity, Samples);
  });
}
