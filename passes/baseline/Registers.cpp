#include "passes/baseline/Registers.h"

#include "passes/Session.h"
#include "passes/analysis/Dataflow.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

using namespace llvm;

namespace sdc {

static unsigned limitForWarps(unsigned WarpsPerScheduler,
                              const ptx::Gpu &Target) {
  return std::min<unsigned>(
      alignDown(Target.Registers / WarpsPerScheduler, Target.RegisterStep),
      Target.RegistersPerThread);
}

static unsigned warpsWith(unsigned Registers, const ptx::Gpu &Target) {
  return Target.Registers /
         alignTo(std::max(Registers, 1U), Target.RegisterStep);
}

unsigned residentWarps(unsigned Registers, const ptx::Gpu &Target) {
  return std::min(warpsWith(Registers, Target), Target.WarpsPerScheduler);
}

/// The product of a header directive's numbers; 0 if it is absent.
static unsigned valueOf(const ptx::Function &F, StringRef Directive) {
  const ptx::Tokens Words = F.directive(Directive);
  unsigned Product = !Words.empty();
  for (const ptx::Token &Word : Words)
    if (unsigned Factor = 0; !Word.Text.getAsInteger(0, Factor))
      Product *= Factor;
  return Product;
}

RegisterFacts withDirectives(const ptx::Function &Kernel, RegisterFacts Facts) {
  Facts.MostThreads =
      std::max(valueOf(Kernel, ".maxntid"), valueOf(Kernel, ".reqntid"));
  // Our `.maxnreg` would silently override these limits of the user's.
  if (const unsigned Blocks = valueOf(Kernel, ".minnctapersm"))
    Facts.MostThreads *= Blocks;
  if (const unsigned Own = valueOf(Kernel, ".maxnreg");
      Own || Facts.MostThreads)
    Facts.UserLimit = Own;
  return Facts;
}

unsigned registerLimit(const RegisterFacts &Facts, const ptx::Gpu &Target) {
  const unsigned PlainWarps = warpsWith(Facts.Plain, Target);
  unsigned Limit = limitForWarps(
      std::min(PlainWarps, Target.WarpsPerBlock / Target.Schedulers), Target);
  if (Facts.KeepOccupancy) {
    Limit = limitForWarps(residentWarps(Facts.Plain, Target), Target);
  } else if (Facts.MostThreads) {
    // Launch bounds rule out large blocks, so twins need not spill.
    const unsigned Warps =
        divideCeil(Facts.MostThreads, 32 * Target.Schedulers);
    Limit = std::max(Limit, std::min<unsigned>(
                                limitForWarps(Warps, Target),
                                alignTo(2 * Facts.Plain, Target.RegisterStep)));
  }
  if (Facts.UserLimit)
    Limit = std::min(Limit, std::max(Facts.UserLimit, Facts.Plain));
  return Limit;
}

unsigned nextOccupancyStep(unsigned Registers, const ptx::Gpu &Target) {
  return limitForWarps(std::max(residentWarps(Registers + 1, Target), 1U),
                       Target);
}

static void limitKernel(Function &F, Session &S) {
  const PlainBuild &Plain = S.plain();
  const Reach &Whole = S.calls().at(&F);
  const ptx::Function &Written = S.sourceOf(F);
  const RegisterFacts Facts = withDirectives(
      Written,
      {.Plain = Plain.registersOf(Written.Name),
       .UserLimit = Plain.Assemblers.front().registerLimit(),
       .KeepOccupancy = Whole.SetsRegisterCount ||
                        F.hasFnAttribute(ptx::LastParameterAttribute) ||
                        F.hasFnAttribute(note::WaitsForBlocks)});
  unsigned Limit = ~0U;
  for (const ptx::Assembler &How : Plain.Assemblers)
    Limit = std::min(
        Limit, registerLimit(Facts, ptx::roomiestGpuFor(
                                        How.Architecture,
                                        S.Build.ShipsPtx ||
                                            S.Build.Architectures.empty())));
  setNumber(F, note::MostRegisters, Limit);

  // A limit could switch on a `setmaxnreg` that ptxas has ignored, and would
  // bind callees that are compiled apart.
  if (Whole.SetsRegisterCount)
    return;
  if (!Facts.KeepOccupancy && !Facts.UserLimit &&
      Limit < limitForWarps(
                  std::max<unsigned>(divideCeil(Facts.MostThreads,
                                                32 * Plain.gpu().Schedulers),
                                     1),
                  Plain.gpu()))
    F.addFnAttr(note::CappedByUs);
  if (!Plain.relocatable() ||
      (!Whole.CallsOutside && Whole.Functions.size() == 1))
    setNumber(F, ptx::RegistersAttribute, Limit);
  else if (S.source().Version >= ptx::LocalLimitsVersion &&
           Written.directive(".maxnreg").empty())
    setNumber(F, ptx::LocalRegistersAttribute, Limit);
}

/// A caller in another module may allow not one more than it had.
static void limitCallee(Function &F, Session &S) {
  const unsigned Before = S.plain().registersOf(ptx::sourceNameOf(F));
  if (!Before)
    return;
  setNumber(F, note::MostRegisters, std::max(Before, FewestRegisters));
  if (S.source().Version >= ptx::LocalLimitsVersion)
    setNumber(F, ptx::LocalRegistersAttribute,
              std::max(Before, FewestRegisters));
}

Error limitRegisters(Module &M, Session &S) {
  const auto IsRewritten = [](const Function *F) {
    return F->hasFnAttribute(note::Protected) ||
           F->hasFnAttribute(note::Pinned);
  };
  for (Function &F : M)
    if (isKernel(F) && any_of(S.calls().at(&F).Functions, IsRewritten))
      limitKernel(F, S);
    else if (IsRewritten(&F) && S.plain().relocatable())
      limitCallee(F, S);
  return Error::success();
}

} // namespace sdc
