// The steps of a rehearsal, whose kernel takes two parameters unless it is
// timed. An address lies in the allocation of its megabyte, and an odd megabyte
// is unknown.
//
//   MOCK_STEPS=1  print each
//   MOCK_DOUBT=1  every comparison finds a block inconclusive
#include "Mock.h"
#include "runtime/Score.h"

#include <cstdio>

using namespace mock;
using namespace sdcopt_runtime_v2;
using std::to_string;

Step mock::stepOf(const Kernel &What, unsigned Width, void **Values) {
  if (What.is(SDCOPT_COMPARE_SYMBOL)) {
    const Cue &Given = *static_cast<Cue *>(*Values);
    if (isSet("MOCK_DOUBT", "1"))
      *static_cast<unsigned *>(const_cast<void *>(Given.Doubt)) = 1;
    return {"compare " + to_string(Given.Blocks) +
            (Given.Overlap ? " with reads, " : ", ")};
  }
  if (!What.is("sdc_rehearsed"))
    return {"", true};
  const Cue &Given = *static_cast<Cue *>(Values[What.is("timed") ? 1 : 2]);
  const char *const Runs[] = {"dry ", Given.Acts ? "real " : "dry ", "vote ",
                              "repair "};
  return {Runs[Given.Which] + to_string(Width) + "-" + to_string(Given.Shift) +
              ", ",
          Given.Which == RealRun && Given.Acts};
}

void mock::play(const Step &Taken) {
  if (isSet("MOCK_STEPS", "1"))
    std::fputs(Taken.Text.c_str(), stdout);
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
  play({"clear " + to_string(Bytes) + ", "});
  return CUDA_SUCCESS;
}
CUresult cuMemFreeAsync(CUdeviceptr, CUstream) {
  play({"free"});
  return CUDA_SUCCESS;
}
CUresult cuPointerGetAttribute(void *Start, CUpointer_attribute,
                               CUdeviceptr Address) {
  *static_cast<CUdeviceptr *>(Start) = Address >> 20 << 20;
  return Address >> 20 & 1 ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
