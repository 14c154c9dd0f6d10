// The agent's own kernels in one context, and the stream of all its work.
#ifndef SDCOPT_INJECTOR_AGENT_HELPERS_H
#define SDCOPT_INJECTOR_AGENT_HELPERS_H

#include "injector/agent/Cuda.h"

namespace sdc::agent {

struct Helpers {
  static constexpr unsigned BlockThreads = 256;

  llvm::Error open();
  CUresult launch(CUfunction Kernel, uint64_t Blocks, auto... Arguments) const {
    void *Pointers[] = {&Arguments...};
    return cuLaunchKernel(Kernel, Blocks, 1, 1, BlockThreads, 1, 1, 0, Stream,
                          Pointers, nullptr);
  }

  LoadedModule Module;
  CUfunction Judge = nullptr, SetAside = nullptr, StandIn = nullptr,
             Describe = nullptr, Tally = nullptr, Digest = nullptr;
  CUstream Stream = nullptr;
  int Multiprocessors = 0;
};

} // namespace sdc::agent

#endif
