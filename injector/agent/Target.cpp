#include "injector/agent/Target.h"

#include "runtime/Mailbox.h"

using namespace llvm;

namespace sdc::agent {

std::optional<Range> Target::variableIn(CUmodule Module,
                                        const std::string &Name) {
  CUdeviceptr Address = 0;
  size_t Size = 0;
  if (cuModuleGetGlobal(&Address, &Size, Module, Name.c_str()) != CUDA_SUCCESS)
    return std::nullopt;
  return Range{Address, Size};
}

Error Target::findVariables(const Launch &Call, ArrayRef<std::string> Names) {
  SDC_CUDA(cuFuncGetModule(&Original, Call.Function));
  for (const std::string &Name : Names) {
    // In a replay the error handler stops at its first instruction.
    const bool OnlyForHandler = Name.starts_with("__sdcopt_") &&
                                Name != SDCOPT_WORDS_SYMBOL &&
                                Name != SDCOPT_MAILBOX_SYMBOL;
    if (const auto Where = variableIn(Original, Name); Where && !OnlyForHandler)
      Variables[Name] = *Where;
  }
  return Error::success();
}

Error Target::loadImage(const std::string &Image) {
  CUmodule New = nullptr;
  SDC_CUDA(cuModuleLoadData(&New, Image.data()));
  Loaded.reset(New);
  return Error::success();
}

Expected<CUfunction> Target::load(const Launch &Call, PatchRequest Request,
                                  CUstream Stream) {
  int Shared = 0, Frame = 0, Reserved = 0, Largest = 0;
  size_t Stack = 0;
  CUdevice Device = 0;
  SDC_CUDA(cuCtxGetDevice(&Device));
  SDC_CUDA(cuDeviceGetAttribute(
      &Reserved, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, Device));
  SDC_CUDA(cuFuncGetAttribute(&Shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                              Call.Function));
  SDC_CUDA(cuFuncGetAttribute(&Frame, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                              Call.Function));
  SDC_CUDA(cuCtxGetLimit(&Stack, CU_LIMIT_STACK_SIZE));
  const unsigned Own = Shared + Call.DynamicShared;
  Request.ReservedShared = Reserved;
  Request.Allowed.SharedBytes = Own ? Reserved + Own : 0;
  // Only a kernel that makes calls can go below its own frame.
  Request.Allowed.StackBytes = std::max<size_t>(Frame, MakesCalls ? Stack : 0);
  Request.Allowed.Cooperative = Call.Cooperative;
  Request.Allowed.ClusterBlocks = Call.clusterBlocks();
  Request.ThreadsPerBlock = Call.threadsPerBlock();
  SDC_CHECK(prepare(Call, Request, Stream));

  CUfunction Copy = nullptr;
  SDC_CUDA(cuModuleGetFunction(&Copy, Loaded.get(), Call.Entry.c_str()));
  SDC_CUDA(cuFuncSetAttribute(Copy,
                              CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                              Call.DynamicShared));
  if (Call.clusterBlocks() > 1)
    SDC_CUDA(cuFuncSetAttribute(
        Copy, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
  SDC_CUDA(cuFuncGetAttribute(&Largest, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                              Copy));
  if (Call.threadsPerBlock() > static_cast<unsigned>(Largest))
    return fail("its blocks leave too few registers for the injector");
  if (const auto Counters = variableIn(Loaded.get(), ProfileSymbol))
    SDC_CUDA(cuMemsetD8Async(Counters->Begin, 0, Counters->Size, Stream));
  for (const std::string &Name : Constants) {
    const auto From = variableIn(Original, Name),
               To = variableIn(Loaded.get(), Name);
    if (From && To)
      SDC_CUDA(cuMemcpyAsync(To->Begin, From->Begin,
                             std::min(From->Size, To->Size), Stream));
  }
  return Copy;
}

Expected<std::vector<SiteCounts>> Target::profile() const {
  const auto Counters = variableIn(Loaded.get(), ProfileSymbol);
  std::vector<SiteCounts> Counts;
  if (Counters) {
    Counts.resize(Counters->Size / sizeof(SiteCounts));
    SDC_CUDA(cuMemcpyDtoH(Counts.data(), Counters->Begin, Counters->Size));
  }
  return Counts;
}

// No cell may begin as a spreadsheet's formula does, with '@' or '='.

void Target::setPtx(Trial &Row, unsigned Line, StringRef Text) {
  Row.PtxLine = Line;
  Text = Text.trim();
  if (Text.starts_with("@"))
    Text = Text.split(' ').second;
  Row.Ptx = Text.ltrim("=+-@ \t").str();
  replace(Row.Ptx, '\t', ' ');
}

void Target::setSource(Trial &Row, const std::string &File, unsigned Line) {
  Row.SourceFile = (File.starts_with("/") ? "" : "./") + File;
  Row.SourceLine = Line;
}

} // namespace sdc::agent
