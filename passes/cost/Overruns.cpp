#include "passes/cost/Overruns.h"

#include "passes/Session.h"
#include "passes/analysis/Dataflow.h"
#include "passes/baseline/Registers.h"
#include "passes/schemes/Versions.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace sdc {

/// Empty if there is none.
static std::string causeOfOverrun(const Function &F, const ptx::Assembled &Now,
                                  const ptx::Assembled &Then,
                                  const ptx::Gpu &Target, double Budget) {
  const StringRef Name = F.getName();
  const unsigned StackBefore = Then.StackBytes.lookup(Name),
                 StackAfter = Now.StackBytes.lookup(Name);
  if (StackAfter > StackBefore)
    return formatv("it spills: its stack grows from {0} to {1} bytes",
                   StackBefore, StackAfter);
  // A kernel that waits for latency slows as its warps grow fewer.
  const unsigned Before = Then.Registers.lookup(Name),
                 After = Now.Registers.lookup(Name);
  if (isKernel(F) &&
      residentWarps(Before, Target) > Budget * residentWarps(After, Target))
    return formatv("fewer warps fit: its registers grow from {0} to {1}",
                   Before, After);
  return "";
}

Error warnOfOverruns(Module &M, Session &S) {
  const PlainBuild &Plain = S.plain();
  if (!S.Options.Budget || Plain.Results.empty())
    return Error::success();
  SDC_TRY(Text, S.emit());
  SDC_TRY(Runs, S.trials().of(Text));
  for (Function &F : make_filter_range(M, std::not_fn(isCopy)))
    for (const auto [Now, Then, How] :
         zip(Runs, Plain.Results, Plain.Assemblers))
      if (const std::string Cause = causeOfOverrun(
              F, Now, Then, ptx::gpuOf(How.Architecture), *S.Options.Budget);
          !Cause.empty()) {
        warn(F, Warning::Other,
             formatv("may take more than the budget of {0:F2}, since {1}. "
                     "SDC_BUDGET keeps to a budget by measurement",
                     *S.Options.Budget, Cause));
        break;
      }
  return Error::success();
}

} // namespace sdc
