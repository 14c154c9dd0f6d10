// The driver API, with errors that quote the call and handles that free
// themselves.
#ifndef SDCOPT_INJECTOR_AGENT_CUDA_H
#define SDCOPT_INJECTOR_AGENT_CUDA_H

#include "support/Error.h"

#include <cuda.h>

#include <memory>
#include <utility>
#include <vector>

namespace sdc::agent {

inline llvm::Error check(CUresult Status, const char *Call) {
  if (Status == CUDA_SUCCESS)
    return llvm::Error::success();
  const char *Name = "an unknown error";
  cuGetErrorName(Status, &Name);
  return fail(llvm::StringRef(Call).split('(').first + " failed with " + Name);
}

#define SDC_CUDA(Call) SDC_CHECK(::sdc::agent::check((Call), #Call))

struct Unload {
  void operator()(CUmodule Handle) const { cuModuleUnload(Handle); }
};
using LoadedModule = std::unique_ptr<CUmod_st, Unload>;

/// Device memory that only grows. Growing loses its contents.
class Buffer {
public:
  Buffer() = default;
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { release(); }

  llvm::Error reserve(size_t Bytes) {
    if (Bytes <= Size && Address)
      return llvm::Error::success();
    release();
    Size = std::max<size_t>(Bytes, 256);
    SDC_CUDA(cuMemAlloc(&Address, Size));
    return llvm::Error::success();
  }

  // Both wait, so that the host's memory need not outlive the call.
  template <typename T>
  llvm::Error upload(const std::vector<T> &Items, CUstream Stream) {
    SDC_CHECK(reserve(Items.size() * sizeof(T)));
    if (!Items.empty())
      SDC_CUDA(cuMemcpyHtoDAsync(Address, Items.data(),
                                 Items.size() * sizeof(T), Stream));
    SDC_CUDA(cuStreamSynchronize(Stream));
    return llvm::Error::success();
  }

  template <typename T>
  llvm::Expected<std::vector<T>> download(size_t Count, CUstream Stream,
                                          size_t Offset = 0) const {
    std::vector<T> Items(Count);
    if (Count)
      SDC_CUDA(cuMemcpyDtoHAsync(Items.data(), Address + Offset,
                                 Count * sizeof(T), Stream));
    SDC_CUDA(cuStreamSynchronize(Stream));
    return Items;
  }

  CUdeviceptr address() const { return Address; }
  template <typename T> T *as() const { return reinterpret_cast<T *>(Address); }

private:
  void release() {
    if (Address)
      cuMemFree(std::exchange(Address, 0));
  }

  CUdeviceptr Address = 0;
  size_t Size = 0;
};

} // namespace sdc::agent

#endif
