// Prints each step of a rehearsal, whose kernel takes two parameters. An
// address lies in the allocation of its megabyte, and an odd megabyte is
// unknown.
//
//   MOCK_DOUBT=1  every comparison finds a block inconclusive
#include "Mock.h"
#include "runtime/Score.h"

#include <cstdio>

using namespace mock;
using sdcopt_runtime_v2::Cue;

bool mock::playsRehearsal(const Kernel &What, const CUlaunchConfig &Config,
                          void **Values) {
  if (What.is(SDCOPT_COMPARE_SYMBOL)) {
    std::printf("compare %u, ", *static_cast<unsigned *>(Values[3]));
    if (isSet("MOCK_DOUBT", "1"))
      **static_cast<unsigned **>(Values[4]) = 1;
  } else if (What.is("sdc_rehearsed")) {
    const Cue &Given = *static_cast<Cue *>(Values[2]);
    const char *const Runs[] = {"dry", "real", "vote"};
    std::printf("%s %u-%u, ", Runs[Given.Which], Config.gridDimX, Given.Shift);
    return false;
  }
  return true;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

CUresult cuMemPoolCreate(CUmemoryPool *, const CUmemPoolProps *) {
  return enter("cuMemPoolCreate");
}
CUresult cuMemPoolSetAttribute(CUmemoryPool, CUmemPool_attribute, void *) {
  return CUDA_SUCCESS;
}
CUresult cuMemAllocFromPoolAsync(CUdeviceptr *Address, size_t, CUmemoryPool,
                                 CUstream) {
  *Address = 1;
  return enter("cuMemAllocFromPoolAsync");
}
CUresult cuMemsetD8Async(CUdeviceptr, unsigned char, size_t Bytes, CUstream) {
  std::printf("clear %zu, ", Bytes);
  return CUDA_SUCCESS;
}
CUresult cuMemFreeAsync(CUdeviceptr, CUstream) {
  std::printf("free");
  return CUDA_SUCCESS;
}
CUresult cuPointerGetAttribute(void *Start, CUpointer_attribute,
                               CUdeviceptr Address) {
  *static_cast<CUdeviceptr *>(Start) = Address >> 20 << 20;
  return Address >> 20 & 1 ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
