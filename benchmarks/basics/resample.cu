// Enlarges an image by bilinear sampling through a clamped texture object.
#include "../Harness.h"

using namespace bench;

__global__ void resampleBilinear(cudaTextureObject_t Source, float *Out,
                                 int Width, int Height, float ScaleX,
                                 float ScaleY) {
  int X = blockIdx.x * blockDim.x + threadIdx.x;
  int Y = blockIdx.y * blockDim.y + threadIdx.y;
  if (X < Width && Y < Height)
    Out[Y * Width + X] =
        tex2D<float>(Source, (X + 0.5f) * ScaleX, (Y + 0.5f) * ScaleY);
}

namespace {

/// The two texels along one axis between which an output pixel lies.
struct Span {
  size_t Low, High;
  double Fraction;

  Span(size_t Pixel, double Scale, int Texels) {
    double Position = (Pixel + 0.5) * Scale - 0.5;
    Position = std::fmin(std::fmax(Position, 0.0), Texels - 1.0);
    Low = static_cast<size_t>(Position);
    High = static_cast<size_t>(std::ceil(Position));
    Fraction = Position - Low;
  }

  double blend(double AtLow, double AtHigh) const {
    return AtLow + Fraction * (AtHigh - AtLow);
  }
};

} // namespace

int main(int Argc, char **Argv) {
  Benchmark B("resample", Argc, Argv);
  const int SourceWidth = B.size(3072, 128), SourceHeight = B.size(3072, 56);
  const int Width = B.size(5120, 160), Height = B.size(5120, 96);
  const float ScaleX = static_cast<float>(SourceWidth) / Width;
  const float ScaleY = static_cast<float>(SourceHeight) / Height;
  const dim3 Block(32, 8), Grid = blocksFor(Width, Height, Block);

  auto Texel = B.floats(0, 1);
  Texture Source(B.generate<float>(SourceWidth * SourceHeight, Texel),
                 SourceWidth, cudaFilterModeLinear);
  auto Out = B.zeros<float>(Width * Height);

  auto Pass = [&] {
    B.launch("resampleBilinear", [&] {
      resampleBilinear<<<Grid, Block>>>(Source, Out, Width, Height, ScaleX,
                                        ScaleY);
    });
  };
  auto Want = [&](size_t I) {
    Span X(I % Width, ScaleX, SourceWidth), Y(I / Width, ScaleY, SourceHeight);
    auto Row = [&](size_t Line) {
      return X.blend(Texel(Line * SourceWidth + X.Low),
                     Texel(Line * SourceWidth + X.High));
    };
    return Y.blend(Row(Y.Low), Row(Y.High));
  };
  // The texture unit keeps only eight bits of each weight.
  return B.run(Pass, [&](Verifier &V) { V.expect("image", Out, 0.02, Want); });
}
