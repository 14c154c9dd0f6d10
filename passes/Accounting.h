// Counts each instruction of the source once: as protected, or with a reason.
#ifndef SDCOPT_PASSES_ACCOUNTING_H
#define SDCOPT_PASSES_ACCOUNTING_H

#include "passes/Eligibility.h"
#include "passes/Harden.h"
#include "passes/Plan.h"
#include "ptx/Parser.h"
#include "ptx/SourceLines.h"

namespace sdc {

/// F must have been lifted, which checks its instructions' syntax.
FunctionReport blankReport(const ptx::Module &Source, const ptx::Function &F,
                           const HardenOptions &Options,
                           const BuildContext &Build);

/// Accounts for all that Report does not yet leave out.
void account(const Dataflow &Flow, llvm::ArrayRef<Eligibility> Eligible,
             const Chosen &Selected, FunctionReport &Report);

/// One for each instruction that writes a register, in the PTX's order.
std::vector<Decision> explain(const Dataflow &Flow,
                              llvm::ArrayRef<Eligibility> Eligible,
                              const Chosen &Selected, const Scores &Scored,
                              llvm::ArrayRef<ptx::Origin> Origins,
                              double Tolerance);

/// For a function that is called twice.
void accountForSecondCall(FunctionReport &Report);

} // namespace sdc

#endif
