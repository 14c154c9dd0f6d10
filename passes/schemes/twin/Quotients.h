// A quotient or a root takes many machine instructions to find, and few to
// verify. So its twin starts from the first result.
#ifndef SDCOPT_PASSES_SCHEMES_TWIN_QUOTIENTS_H
#define SDCOPT_PASSES_SCHEMES_TWIN_QUOTIENTS_H

#include "passes/analysis/Dataflow.h"
#include "passes/checks/OpaqueValues.h"
#include "passes/checks/Signature.h"

namespace sdc {

/// The issue slots that verifying N takes; 0 if it must be repeated.
unsigned verifyingSlots(const Dataflow::Node &N);

/// The twin of N, in place of Second, whose operands it uses.
llvm::Value *verifyQuotient(llvm::IRBuilderBase &B, const Dataflow::Node &N,
                            const ptx::InstructionBuilder &Second,
                            OpaqueValues &Hidden, Signature &Checks);

} // namespace sdc

#endif
