// Checked CUDA calls, and the device memory and textures that programs use.
#ifndef SDCOPT_BENCHMARKS_DEVICE_H
#define SDCOPT_BENCHMARKS_DEVICE_H

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <type_traits>
#include <vector>

// Declared here so that only programs that use it pay for cuda_fp16.h.
struct __half; // NOLINT

/// Ends the program with status 1, quoting Call, unless it succeeds.
#define CHECK_CUDA(Call) ::bench::checkCuda((Call), #Call)

namespace bench {

inline void checkCuda(cudaError_t Status, const char *What) {
  if (Status == cudaSuccess)
    return;
  std::fprintf(stderr, "%s: %s\n", What, cudaGetErrorString(Status));
  std::exit(1);
}

/// The number of blocks of Step items that cover Total items.
inline unsigned blocksFor(size_t Total, size_t Step) {
  return (Total + Step - 1) / Step;
}

/// The grid of blocks that covers an image.
inline dim3 blocksFor(size_t Width, size_t Height, dim3 Block) {
  return {blocksFor(Width, Block.x), blocksFor(Height, Block.y)};
}

/// Transfers pass through a buffer of this many elements. A host copy of a
/// whole array would cost more in page faults than the rest of the run.
inline constexpr size_t ChunkSize = size_t{1} << 19;

/// A view of one allocation, which converts to a kernel's pointer argument.
template <class T> struct DeviceArray {
  T *Data = nullptr;
  size_t Size = 0;

  operator T *() const { return Data; }
  size_t bytes() const { return Size * sizeof(T); }

  void fillBytes(int Byte) const {
    CHECK_CUDA(cudaMemset(Data, Byte, bytes()));
  }

  void set(size_t Index, T Value) const {
    CHECK_CUDA(
        cudaMemcpy(Data + Index, &Value, sizeof(T), cudaMemcpyHostToDevice));
  }

  T get(size_t Index) const {
    T Value;
    CHECK_CUDA(
        cudaMemcpy(&Value, Data + Index, sizeof(T), cudaMemcpyDeviceToHost));
    return Value;
  }

  void copyFrom(const DeviceArray &Source) const {
    CHECK_CUDA(cudaMemcpy(Data, Source, bytes(), cudaMemcpyDeviceToDevice));
  }

  /// Calls Visit(First, Buffer, Count) for each chunk in order.
  template <class Visitor> void forEachChunk(Visitor Visit) const {
    std::vector<T> Buffer(Size < ChunkSize ? Size : ChunkSize);
    for (size_t First = 0; First < Size; First += ChunkSize)
      Visit(First, Buffer.data(),
            Size - First < ChunkSize ? Size - First : ChunkSize);
  }
};

/// Owns every allocation of a program, and remembers what each one holds.
class DeviceMemory {
public:
  struct Allocation {
    void *Data;
    const char *Type;
    size_t Bytes;
  };

  DeviceMemory() = default;
  DeviceMemory(const DeviceMemory &) = delete;
  DeviceMemory &operator=(const DeviceMemory &) = delete;
  ~DeviceMemory() {
    for (const Allocation &Each : Allocations)
      cudaFree(Each.Data);
  }

  template <class T> DeviceArray<T> zeros(size_t Size) {
    DeviceArray<T> Array = allocate<T>(Size);
    Array.fillBytes(0);
    return Array;
  }

  /// An array whose element I is Element(I).
  template <class T, class Generator>
  DeviceArray<T> generate(size_t Size, Generator Element) {
    DeviceArray<T> Array = allocate<T>(Size);
    Array.forEachChunk([&](size_t First, T *Buffer, size_t Count) {
      for (size_t I = 0; I < Count; ++I)
        Buffer[I] = Element(First + I);
      CHECK_CUDA(cudaMemcpy(Array.Data + First, Buffer, Count * sizeof(T),
                            cudaMemcpyHostToDevice));
    });
    return Array;
  }

  const std::vector<Allocation> &allocations() const { return Allocations; }

private:
  template <class T> static const char *typeName() {
    if constexpr (std::is_same_v<T, __half>) {
      return "f16";
    } else if constexpr (std::is_floating_point_v<T>) {
      return sizeof(T) == 4 ? "f32" : "f64";
    } else {
      static_assert(std::is_integral_v<T>, "an array holds one scalar type");
      return "i32";
    }
  }

  template <class T> DeviceArray<T> allocate(size_t Size) {
    void *Data = nullptr;
    CHECK_CUDA(cudaMalloc(&Data, Size * sizeof(T)));
    Allocations.push_back({Data, typeName<T>(), Size * sizeof(T)});
    return {static_cast<T *>(Data), Size};
  }

  std::vector<Allocation> Allocations;
};

/// Sets element I of a __constant__ array to Element(I).
template <size_t Size, class Generator>
void fillConstant(float (&Symbol)[Size], Generator Element) {
  float Values[Size];
  for (size_t I = 0; I < Size; ++I)
    Values[I] = Element(I);
  CHECK_CUDA(cudaMemcpyToSymbol(Symbol, Values, sizeof(Values)));
}

/// A clamped 2-D texture over an image in linear memory. A row must be a
/// multiple of the device's texture pitch alignment, which is 32 bytes.
class Texture {
public:
  Texture(DeviceArray<float> Image, size_t Width,
          cudaTextureFilterMode Filter) {
    cudaResourceDesc Resource = {};
    Resource.resType = cudaResourceTypePitch2D;
    Resource.res.pitch2D.devPtr = Image.Data;
    Resource.res.pitch2D.desc = cudaCreateChannelDesc<float>();
    Resource.res.pitch2D.width = Width;
    Resource.res.pitch2D.height = Image.Size / Width;
    Resource.res.pitch2D.pitchInBytes = Width * sizeof(float);
    cudaTextureDesc Sampler = {};
    Sampler.addressMode[0] = Sampler.addressMode[1] = cudaAddressModeClamp;
    Sampler.filterMode = Filter;
    Sampler.readMode = cudaReadModeElementType;
    CHECK_CUDA(cudaCreateTextureObject(&Object, &Resource, &Sampler, nullptr));
  }
  Texture(const Texture &) = delete;
  Texture &operator=(const Texture &) = delete;
  ~Texture() { cudaDestroyTextureObject(Object); }

  operator cudaTextureObject_t() const { return Object; }

private:
  cudaTextureObject_t Object = 0;
};

} // namespace bench

#endif
