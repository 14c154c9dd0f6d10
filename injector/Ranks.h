// Finds this process's share of a campaign under mpirun, srun or a job array.
#ifndef SDCOPT_INJECTOR_RANKS_H
#define SDCOPT_INJECTOR_RANKS_H

#include "injector/Results.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace sdc {

struct Rank {
  Shard Part;
  /// Among the ranks on this host.
  unsigned Local = 0;
};

/// Gives null for a variable that is not set.
using Variables = llvm::function_ref<const char *(const char *)>;

llvm::Expected<Rank> rankFrom(Variables Environment);

/// The value of CUDA_VISIBLE_DEVICES for a rank, on a host with Count GPUs.
std::string deviceFor(const Rank &Who, Variables Environment, unsigned Count);

} // namespace sdc

#endif
