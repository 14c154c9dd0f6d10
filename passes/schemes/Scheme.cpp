#include "passes/schemes/Scheme.h"

#include "passes/Session.h"
#include "passes/analysis/Dataflow.h"
#include "passes/schemes/Versions.h"
#include "passes/schemes/rehearsal/RehearsalScheme.h"
#include "passes/schemes/twin/TwinScheme.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace sdc {

ArrayRef<const Scheme *> schemes() {
  static const TwinScheme Twins;
  static const RehearsalScheme Rehearsal;
  static const Scheme *const All[] = {&Twins, &Rehearsal};
  return All;
}

/// Null if it has none.
static Expected<const Scheme *> schemeOf(const Function &F) {
  const StringRef Name = textOf(F, note::Scheme);
  for (const Scheme *Known : schemes())
    if (Known->name() == Name)
      return Known;
  if (Name.empty())
    return nullptr;
  return fail(F.getName() + ": there is no scheme '" + Name + "'");
}

static void leaveOut(Function &F, StringRef Reason) {
  F.removeFnAttr(note::Scheme);
  F.addFnAttr(note::LeftOut, Reason);
}

static Error planFunction(Function &F, const Scheme &Way, Session &S) {
  // For a function that has failed to fit so often.
  static constexpr double Efforts[] = {1, 0.6, 0.25};
  const unsigned Misfits = numberOf(F, note::Misfits);
  const StringRef Cause = textOf(F, note::MisfitCause);
  if (Misfits >= std::size(Efforts)) {
    leaveOut(F, "does not fit");
    warn(F, Warning::Shortfall, "left unprotected, since with checks " + Cause);
    return Error::success();
  }
  if (const std::string Obstacle = Way.obstacle(F, S); !Obstacle.empty()) {
    leaveOut(F, Obstacle);
    warn(F, Warning::Shortfall, "left unprotected: " + Obstacle);
    return Error::success();
  }

  SDC_TRY(Planned, Way.plan(F, S, Efforts[Misfits]));
  const HardenOptions &Options = S.Options;
  const double Reached = Options.Protect == Policy::Severe
                             ? Planned.Expected.SevereCoverage
                             : Planned.Expected.Coverage;
  if (Misfits)
    warn(F, Warning::Shortfall,
         formatv("protected less, to a predicted coverage of {0:F2}, since "
                 "with more checks {1}",
                 Reached, Cause));
  else if (Options.Coverage > Reached + 0.005)
    warn(F, Warning::Shortfall,
         formatv("no more than a predicted coverage of {0:F2} can be reached",
                 Reached));
  if (!Planned.Protected) {
    F.removeFnAttr(note::Scheme);
    if (const Reach &Whole = S.calls().at(&F);
        isKernel(F) && Whole.Stores && Whole.Functions.size() == 1)
      warn(F, Warning::Shortfall,
           "left unprotected: the policy " + nameOf(Options.Protect) +
               " chose none of its instructions");
  }
  S.Reports[F.getName().str()] = {.Protected = Planned.Protected,
                                  .LeftOut = std::move(Planned.LeftOut),
                                  .Predicted = Planned.Expected,
                                  .Decisions = std::move(Planned.Decisions)};
  return Error::success();
}

Error planProtection(Module &M, Session &S) {
  for (Function &F : M) {
    SDC_TRY(Way, schemeOf(F));
    if (Way)
      SDC_CHECK(planFunction(F, *Way, S));
  }
  return Error::success();
}

/// What a report of a failure calls F.
static std::string placeOf(const Function &F,
                           ArrayRef<const Function *> Kernels) {
  if (isKernel(F))
    return demangle(ptx::sourceNameOf(F));
  std::string Name = "device function " + demangle(ptx::sourceNameOf(F));
  for (const auto [Index, Kernel] : enumerate(Kernels.take_front(4)))
    Name += (Index ? " or " : ", called by ") +
            demangle(ptx::sourceNameOf(*Kernel));
  return Kernels.size() > 4 ? Name + " or another" : Name;
}

Error applyProtection(Module &M, Session &S) {
  if (S.Options.Protect == Policy::None)
    return Error::success();
  DenseMap<const Function *, SmallVector<const Function *>> Kernels;
  for (const Function &F : M)
    if (isKernel(F) && !isCopy(F))
      for (const Function *Reached : S.calls().at(&F).Functions)
        Kernels[Reached].push_back(&F);

  Handler Runtime(M, handlerOptionsOf(M, S));
  for (Function &F : M) {
    SDC_TRY(Way, schemeOf(F));
    if (F.hasFnAttribute(note::Pinned))
      continue;
    if (Way && F.hasFnAttribute(note::CalledTwice))
      F.addFnAttr(note::Vouched);
    if (!Way || F.hasFnAttribute(note::CalledTwice)) {
      F.addFnAttr(ptx::KeepsTextAttribute);
      continue;
    }
    Way->apply(F, S, Runtime, placeOf(F, Kernels[&F]));
    S.changed(F);
    F.addFnAttr(note::Protected);
    if (Runtime.isInlineIn(F) && !S.plain().relocatable())
      F.addFnAttr(note::Vouched);
    if (Runtime.isSilentIn(F) && !S.Build.HasRuntime)
      warn(F, Warning::Other,
           "ptxas allows it no call to print, so without the host runtime a "
           "failed check shows only as a trap (cudaErrorLaunchFailure)");
  }
  return Error::success();
}

} // namespace sdc
