// Twins inside a device function cannot see a fault in the moves that pass its
// arguments and results. A function that only computes is left as it is, and
// called twice instead.
#ifndef SDCOPT_PASSES_SCHEMES_TWIN_PURECALLS_H
#define SDCOPT_PASSES_SCHEMES_TWIN_PURECALLS_H

#include "passes/analysis/Calls.h"
#include "passes/analysis/Dataflow.h"
#include "support/Error.h"

namespace sdc {

class Session;

/// Notes that a function is to be called twice, where that is safe and every
/// caller is sure to do so.
llvm::Error findPureFunctions(llvm::Module &M, Session &S);

/// A call with the nodes that pass its arguments and fetch its results.
struct CallSequence {
  llvm::SmallVector<unsigned> Arguments, Results;
};

/// Empty unless the node is a call that is to be repeated.
std::optional<CallSequence> repeatedCallAt(const Dataflow &Flow,
                                           unsigned Index);

} // namespace sdc

#endif
