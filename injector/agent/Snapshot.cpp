#include "injector/agent/Snapshot.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace llvm;

namespace sdc::agent {

Error Snapshot::save(const Buffer &Into) {
  for (const auto [A, Offset] : zip(Memory, Offsets))
    SDC_CUDA(cuMemcpyAsync(Into.address() + Offset, A.Memory.Begin,
                           A.Memory.Size, Own.Stream));
  return Error::success();
}

Error Snapshot::listChunks() {
  // Small chunks finish soonest, until there are too many blocks.
  const uint64_t ChunkBytes = Bytes > (8 << 20) ? 1 << PageBits : 2048;
  std::vector<Chunk> Table;
  for (const auto [Index, A, Offset] : enumerate(Memory, Offsets))
    for (uint64_t Done = 0; Done < A.Memory.Size;) {
      uint32_t Size = std::min(ChunkBytes, A.Memory.Size - Done);
      if (Size > 8)
        Size = alignDown(Size, 8);
      Table.push_back({A.Memory.Begin + Done, Offset + Done, Size,
                       static_cast<uint32_t>(Index)});
      Done += Size;
    }
  Chunks = Table.size();
  return ChunkTable.upload(Table, Own.Stream);
}

Error Snapshot::capture(std::vector<Allocation> NewMemory) {
  const bool IsListed =
      Chunks && std::ranges::equal(Memory, NewMemory, {}, &Allocation::Memory,
                                   &Allocation::Memory);
  Memory = std::move(NewMemory);
  Offsets.clear();
  Scales.clear();
  Bytes = 0;
  for (const Allocation &A : Memory) {
    Offsets.push_back(Bytes);
    Bytes += alignTo(A.Memory.Size, 256);
    Scales.push_back({0, A.IsScratch ? INFINITY : -1, ElementType::Unknown});
  }
  if (!IsListed)
    SDC_CHECK(listChunks());
  SDC_CHECK(Before.reserve(Bytes));
  SDC_CHECK(Golden.reserve(Bytes));
  SDC_CHECK(ScaleTable.upload(Scales, Own.Stream));
  SDC_CHECK(Noise.upload(std::vector<double>(Scales.size()), Own.Stream));
  return save(Before);
}

/// Pairs of halves also pass for floats, as pairs of floats do for doubles. A
/// double of few digits passes for a float beside a 0.
static ElementType typeLike(const Contents &Seen) {
  const auto Fits = [&](int Kind) {
    return Seen.As[Kind].Ordinary > 0.9 * Seen.As[Kind].Filled;
  };
  if (Fits(2) && (!Fits(1) || Seen.LowerHalves == 0))
    return ElementType::Double;
  if (Fits(0) && Seen.As[0].Filled > 1.5 * Seen.As[1].Filled)
    return ElementType::Half;
  return Fits(1) ? ElementType::Float : ElementType::Integer;
}

Error Snapshot::findScale(size_t Index) {
  ElementType &Type = Scales[Index].Type = Memory[Index].Type;
  if (Type <= ElementType::Integer)
    return Error::success();
  const uint64_t Size = Memory[Index].Memory.Size, Words = divideCeil(Size, 8),
                 Blocks = std::min<uint64_t>(divideCeil(Words, 4096), 512),
                 Warps = Blocks * Helpers::BlockThreads / 32,
                 Start = Golden.address() + Offsets[Index];
  if (Size % 8)
    SDC_CUDA(cuMemsetD8Async(Start + Size, 0, 8 - Size % 8, Own.Stream));
  SDC_CHECK(Parts.reserve(Warps * sizeof(Contents)));
  SDC_CUDA(Own.launch(Own.Describe, Blocks, Start, Words, Parts.address()));
  SDC_TRY(Found, Parts.download<Contents>(Warps, Own.Stream));
  Contents Sum{};
  for (const Contents &Part : Found) {
    Sum.LowerHalves += Part.LowerHalves;
    for (const auto [All, More] : zip(Sum.As, Part.As))
      All = {All.Squares + More.Squares, All.Finite + More.Finite,
             All.Filled + More.Filled, All.Ordinary + More.Ordinary};
  }
  if (Type == ElementType::Guessed)
    Type = typeLike(Sum);
  if (Type == ElementType::Integer)
    return Error::success();
  const int Kind = static_cast<int>(Type) - static_cast<int>(ElementType::Half);
  const uint64_t Padding = (8 * Words - Size) / (2 << Kind);
  const double Count = Sum.As[Kind].Finite - Padding;
  Scales[Index].RootMeanSquare =
      Count > 0 ? std::sqrt(Sum.As[Kind].Squares / Count) : 0;
  return Error::success();
}

Error Snapshot::keepAsGolden() {
  SDC_CHECK(save(Golden));
  for (const auto [A, Offset] : zip(Memory, Offsets))
    SDC_CUDA(cuMemcpyAsync(A.Memory.Begin, Before.address() + Offset,
                           A.Memory.Size, Own.Stream));
  for (size_t Index = 0; Index < Memory.size(); ++Index)
    SDC_CHECK(findScale(Index));
  return ScaleTable.upload(Scales, Own.Stream);
}

bool Snapshot::makeRoomAside() { return !errorToBool(Aside.reserve(Bytes)); }

Expected<unsigned> Snapshot::acceptNoise() {
  // A few runs do not show the largest error that chance can give.
  constexpr double Margin = 16;
  SDC_TRY(Largest, Noise.download<double>(Memory.size(), Own.Stream));
  unsigned Noisy = 0;
  for (const auto [OfAllocation, Seen] : zip(Scales, Largest))
    if (Seen > 0) {
      OfAllocation.Noise = Margin * Seen;
      ++Noisy;
    }
  SDC_CHECK(ScaleTable.upload(Scales, Own.Stream));
  return Noisy;
}

JudgeArguments Snapshot::arguments(bool WithAside, bool WithNoise) const {
  return {.Chunks = ChunkTable.as<Chunk>(),
          .ChunkCount = Chunks,
          .Scales = ScaleTable.as<Scale>(),
          .Before = Before.address(),
          .Golden = Golden.address(),
          .Aside = WithAside ? Aside.address() : 0,
          .Noise = WithNoise ? Noise.as<double>() : nullptr};
}

} // namespace sdc::agent
